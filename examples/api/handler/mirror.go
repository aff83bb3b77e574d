package handler

import (
	_ "embed"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:embed page.html
var page []byte

// Page is a client of /ws.
func (API) Page(c Conn, _ http1.Request) error {
	return c.Write(http1.Response{ContentType: "text/html; charset=utf-8", Body: page})
}

var handshake = websocket.Options{Subprotocols: []string{"echo"}}

// WebSocket moves the connection to the spec's upgrade that ends with a Mirror.
// Pages of other sites are refused.
func (a API) WebSocket(c Conn, r http1.Request) error {
	return websocket.Upgrade(c, r, a.mirror, Mirror{}, handshake)
}

// Mirror is the handler of one WebSocket.
type Mirror struct{}

// OnMessage sends the message back.
func (Mirror) OnMessage(c loop.Conn[websocket.Message], m websocket.Message) error { return c.Write(m) }
