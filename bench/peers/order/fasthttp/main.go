// Command fasthttp prices orders on fasthttp, with sonic.
package main

import (
	"flag"
	"log"

	"github.com/valyala/fasthttp"

	"github.com/loopgen/loopgen/bench/peers/order/fastjson"
)

var contentType = []byte("application/json")

// handle routes with a switch, which is faster than any router for fasthttp.
func handle(ctx *fasthttp.RequestCtx) {
	switch {
	case string(ctx.Path()) != "/orders":
		ctx.NotFound()
	case !ctx.IsPost():
		ctx.SetStatusCode(fasthttp.StatusMethodNotAllowed)
	default:
		body, err := fastjson.Price(ctx.Response.SwapBody(nil), ctx.PostBody())
		if err != nil {
			ctx.Error(err.Error(), fasthttp.StatusBadRequest)
			return
		}
		ctx.SetContentTypeBytes(contentType)
		ctx.Response.SwapBody(body)
	}
}

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	flag.Parse()
	server := fasthttp.Server{Handler: handle, NoDefaultServerHeader: true, DisableHeaderNamesNormalizing: true}
	log.Fatal(server.ListenAndServe(*addr))
}
