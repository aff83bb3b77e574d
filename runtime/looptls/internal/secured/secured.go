// Package secured is a generated server with every kind of tls, whose handlers do
// what the tests of looptls tell them.
package secured

//go:generate go tool loopgen generate

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Conn is the handle of every handler here.
type Conn = loop.Conn[[]byte]

// Hooks replace what an Echo does, where they are set.
type Hooks struct {
	New     func() error
	Open    func(Conn) error
	Message func(Conn, []byte) error
	EOF     func(Conn) error
	Close   func(Conn, error)
}

// An Echo returns what it is sent, and closes when that ends.
type Echo struct{ Hooks *Hooks }

// Named is the handler of a second client.
type Named struct{ Echo }

func NewEcho(hooks *Hooks) (Echo, error) {
	if hooks.New != nil {
		return Echo{hooks}, hooks.New()
	}
	return Echo{hooks}, nil
}

func (e Echo) OnOpen(c Conn) error {
	if e.Hooks.Open != nil {
		return e.Hooks.Open(c)
	}
	return nil
}

func (e Echo) OnMessage(c Conn, msg []byte) error {
	if e.Hooks.Message != nil {
		return e.Hooks.Message(c, msg)
	}
	return c.Write(msg)
}

func (e Echo) OnEOF(c Conn) error {
	if e.Hooks.EOF != nil {
		return e.Hooks.EOF(c)
	}
	c.Close(nil)
	return nil
}

func (e Echo) OnClose(c Conn, cause error) {
	if e.Hooks.Close != nil {
		e.Hooks.Close(c, cause)
	}
}

// A Site has one page.
type Site struct{}

func (Site) Home(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Response{Body: []byte("home")})
}
