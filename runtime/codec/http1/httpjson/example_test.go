package httpjson_test

import (
	"fmt"
	"log"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/http1/httpjson"
)

func Example() {
	// In a server, the codec gives each request to a route.
	r, _, err := new(http1.Codec).Decode([]byte("POST /sum HTTP/1.1\r\nHost: h\r\nContent-Length: 5\r\n\r\n[2,3]"), false)
	if err != nil {
		log.Fatal(err)
	}
	terms, err := httpjson.Read[[2]int](r)
	response, _ := httpjson.Reply(map[string]int{"sum": terms[0] + terms[1]}, err)
	fmt.Printf("%s %s", response.ContentType, response.Body)
	// Output: application/json {"sum":5}
}
