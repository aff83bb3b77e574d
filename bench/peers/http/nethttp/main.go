// Command nethttp serves GET /plaintext on net/http.
package main

import (
	"flag"
	"log"
	"net/http"
)

var (
	hello       = []byte("Hello, World!")
	contentType = []string{"text/plain; charset=utf-8"}
)

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	flag.Parse()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /plaintext", func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = contentType // which saves Set's allocation
		_, _ = w.Write(hello)
	})
	log.Fatal(http.ListenAndServe(*addr, mux))
}
