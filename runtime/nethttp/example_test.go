package nethttp_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"

	"github.com/loopgen/loopgen/generated/api"
)

// A route whose method is a func(http.ResponseWriter, *http.Request) is bridged
// with nothing more to write. GET /download of examples/api is one.
func Example() {
	srv, err := api.New(api.Config{Addr: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		err = srv.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = srv.Shutdown(context.Background()) }()

	response, err := http.Get("http://" + srv.Addr().String() + "/download?lines=2")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	fmt.Printf("%s %q %v\n", response.Status, body, err)
	// Output: 200 OK "line 1\nline 2\n" <nil>
}
