// Command loopgen is the WebSocket of examples/api, with pings too rare to meet.
package main

import (
	"github.com/loopgen/loopgen/examples/api/handler"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/websocket/loopgen/loopgen.yaml

// Door has the one route.
type Door struct{ mirror loop.Switcher[handler.Mirror] }

// NewDoor is called for each connection.
func NewDoor(mirror loop.Switcher[handler.Mirror]) Door { return Door{mirror} }

// Upgrade accepts a handshake.
func (d Door) Upgrade(c loop.Conn[http1.Response], r http1.Request) error {
	return websocket.Upgrade(c, r, d.mirror, handler.Mirror{}, websocket.Options{})
}

func main() { Main() }
