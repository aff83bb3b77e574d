// Command fasthttp serves GET /plaintext on fasthttp.
package main

import (
	"flag"
	"log"

	"github.com/valyala/fasthttp"
)

var (
	hello       = []byte("Hello, World!")
	contentType = []byte("text/plain; charset=utf-8")
)

// handle routes with a switch, which is faster than any router for fasthttp.
func handle(ctx *fasthttp.RequestCtx) {
	switch {
	case string(ctx.Path()) != "/plaintext":
		ctx.NotFound()
	case !ctx.IsGet() && !ctx.IsHead():
		ctx.SetStatusCode(fasthttp.StatusMethodNotAllowed)
	default:
		ctx.SetContentTypeBytes(contentType)
		ctx.Response.SetBodyRaw(hello)
	}
}

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	flag.Parse()
	server := fasthttp.Server{Handler: handle, NoDefaultServerHeader: true, DisableHeaderNamesNormalizing: true}
	log.Fatal(server.ListenAndServe(*addr))
}
