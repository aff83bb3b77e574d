// Command nethttp prices orders on net/http, with encoding/json.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"net/http"

	"github.com/loopgen/loopgen/bench/peers/order/orders"
)

var contentType = []string{"application/json"}

func price(w http.ResponseWriter, r *http.Request) {
	var o orders.Order
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 16<<20)).Decode(&o); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body, err := json.Marshal(new(orders.Price(o)))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header()["Content-Type"] = contentType // which saves Set's allocation
	_, _ = w.Write(body)
}

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	flag.Parse()
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders", price)
	log.Fatal(http.ListenAndServe(*addr, mux))
}
