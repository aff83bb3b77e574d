package http1_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func ExampleRequest() {
	// In a server, the codec gives each request to a route.
	r, _, err := new(http1.Codec).Decode([]byte("POST /caf%C3%A9?size=2 HTTP/1.1\r\nHost: example.com\r\nContent-Length: 4\r\n\r\nmilk"), false)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %s %s %s %s\n", r.Method(), r.Header("host"), r.Path(), r.Query("size"), r.Body())
	// Output: POST example.com /café 2 milk
}

// The client is told an Error's status and message, and nothing that wraps it.
func ExampleError() {
	err := fmt.Errorf("user 7: %w", &http1.Error{Status: 404, Message: "no such note"})
	told, _ := errors.AsType[*http1.Error](err)
	fmt.Println(told.Status, told.Message)
	// Output: 404 no such note
}
