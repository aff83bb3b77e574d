// Package logged is the server that the log stage and the access log are tested on.
package logged

import (
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

// Echo returns lines.
type Echo struct{}

// OnMessage closes with a cause at "bye".
func (Echo) OnMessage(c loop.Conn[[]byte], line []byte) error {
	if string(line) == "bye" {
		c.Close(errors.New("farewell"))
		return nil
	}
	return c.Write(line)
}

// Agree takes commands.
type Agree struct{}

// OnMessage says OK.
func (Agree) OnMessage(c loop.Conn[resp.Reply], _ resp.Command) error { return c.Write(resp.OK()) }

// Slow is how long the route /slow takes.
const Slow = 2 * time.Second

// Web is the HTTP routes.
type Web struct{}

// Hello returns the name.
func (Web) Hello(c loop.Conn[http1.Response], r http1.Request) error {
	return c.Write(http1.Response{Body: r.PathValue("name")})
}

// Slow streams two parts.
func (Web) Slow(c loop.Conn[http1.Response], _ http1.Request) error {
	c.After(Slow, func(c loop.Conn[http1.Response]) error {
		return c.Write(http1.Response{Part: http1.Last, Body: []byte("two")})
	})
	return c.Write(http1.Response{Part: http1.First, Body: []byte("one")})
}
