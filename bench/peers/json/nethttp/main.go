// Command nethttp serves the notes on net/http.
package main

import (
	"flag"
	"log"
	"net/http"

	"github.com/loopgen/loopgen/bench/peers/json/notes"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	flag.Parse()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /notes/{id}", notes.Plain{}.Get)
	mux.HandleFunc("POST /notes", notes.Plain{}.Post)
	log.Fatal(http.ListenAndServe(*addr, mux))
}
