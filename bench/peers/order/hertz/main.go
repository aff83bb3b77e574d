// Command hertz prices orders on Hertz, with sonic. On one core its standard transport is
// faster than its netpoll.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/cloudwego/hertz/pkg/app"
	"github.com/cloudwego/hertz/pkg/app/server"
	"github.com/cloudwego/hertz/pkg/common/hlog"
	"github.com/cloudwego/hertz/pkg/network/standard"
	"github.com/cloudwego/hertz/pkg/protocol/consts"

	"github.com/loopgen/loopgen/bench/peers/order/fastjson"
)

var contentType = []byte("application/json")

func price(_ context.Context, c *app.RequestContext) {
	out := c.Response.BodyBuffer()
	var err error
	if out.B, err = fastjson.Price(out.B, c.Request.Body()); err != nil {
		c.AbortWithMsg(err.Error(), consts.StatusBadRequest)
		return
	}
	c.Response.Header.SetContentTypeBytes(contentType)
}

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	flag.Parse()
	hlog.SetLevel(hlog.LevelError)
	h := server.New(server.WithHostPorts(*addr), server.WithTransport(standard.NewTransporter),
		server.WithDisableHeaderNamesNormalizing(true), server.WithHandleMethodNotAllowed(true))
	h.GetOptions().NoDefaultServerHeader = true
	h.POST("/orders", price)
	log.Fatal(h.Run())
}
