// Flooded serves each built-in protocol with the default max_buffered, for a test of
// the whole process's memory.
package main

//go:generate go tool loopgen generate

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

func main() { Main() }

var large = make([]byte, 30<<20)

// Frames echoes.
type Frames struct{}

func (Frames) OnMessage(c loop.Conn[[]byte], frame []byte) error { return c.Write(frame) }

// Redis answers GET with 1 MiB, DUMP with 30, and anything else with OK.
type Redis struct{}

func (Redis) OnMessage(c loop.Conn[resp.Reply], cmd resp.Command) error {
	if string(cmd.Name) == "GET" {
		return c.Write(resp.Bulk(large[:1<<20]))
	}
	if string(cmd.Name) == "DUMP" {
		return c.Write(resp.Bulk(large))
	}
	return c.Write(resp.OK())
}

// Web has a route of each kind.
type Web struct{ mirror loop.Switcher[Mirror] }

// NewWeb is the constructor.
func NewWeb(mirror loop.Switcher[Mirror]) Web { return Web{mirror} }

func (Web) Upload(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Response{})
}

// Typed has a result that costs it nothing until it is marshaled.
func (Web) Typed(context.Context, http1.Request) ([]byte, error) { return large[:3<<20], nil }

func (Web) Large(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Response{Body: large})
}

func (Web) Small(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Response{})
}

func (w Web) WebSocket(c loop.Conn[http1.Response], r http1.Request) error {
	return websocket.Upgrade(c, r, w.mirror, Mirror{}, websocket.Options{})
}

// Mirror echoes.
type Mirror struct{}

func (Mirror) OnMessage(c loop.Conn[websocket.Message], m websocket.Message) error { return c.Write(m) }
