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
	h2c := flag.Bool("h2c", false, "serve HTTP/2 with prior knowledge, in place of HTTP/1")
	flag.Parse()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /plaintext", func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = contentType // which saves Set's allocation
		_, _ = w.Write(hello)
	})
	server := &http.Server{Addr: *addr, Handler: mux}
	if *h2c {
		server.Protocols = new(http.Protocols)
		server.Protocols.SetUnencryptedHTTP2(true)
	}
	log.Fatal(server.ListenAndServe())
}
