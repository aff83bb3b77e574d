// Package served is the server of package websocket's tests.
package served

import (
	"context"
	"slices"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

// A Conn is an upgraded connection.
type Conn = loop.Conn[websocket.Message]

// Hooks are a test's handlers. Any may be nil.
type Hooks struct {
	Options  websocket.Options
	Request  func(*Door)
	Open     func(Conn) error
	Message  func(Conn, websocket.Message) error // nil to echo
	Error    func(Conn, error) error
	Writable func(Conn) error
	Shutdown func(Conn) error
	Close    func(cause error)
}

// Door upgrades every request.
type Door struct {
	to    loop.Switcher[Script]
	hooks *Hooks
}

// NewDoor gives Config its Hooks.
func NewDoor(to loop.Switcher[Script], hooks *Hooks) Door { return Door{to, hooks} }

// OnMessage upgrades.
func (d *Door) OnMessage(c loop.Conn[http1.Response], r http1.Request) error {
	if d.hooks.Request != nil {
		d.hooks.Request(d)
	}
	return websocket.Upgrade(c, r, d.to, Script{d.hooks}, d.hooks.Options)
}

// Script passes each callback to its hook.
type Script struct{ hooks *Hooks }

func (s Script) OnOpen(c Conn) error {
	if s.hooks.Open == nil {
		return nil
	}
	return s.hooks.Open(c)
}

func (s Script) OnMessage(c Conn, m websocket.Message) error {
	if s.hooks.Message == nil {
		return c.Write(m)
	}
	return s.hooks.Message(c, m)
}

func (s Script) OnError(c Conn, err error) error {
	if s.hooks.Error == nil {
		return err
	}
	return s.hooks.Error(c, err)
}

func (s Script) OnWritable(c Conn) error {
	if s.hooks.Writable == nil {
		return nil
	}
	return s.hooks.Writable(c)
}

func (s Script) OnShutdown(c Conn) error {
	if s.hooks.Shutdown == nil {
		return nil
	}
	return s.hooks.Shutdown(c)
}

func (s Script) OnClose(_ Conn, cause error) {
	if s.hooks.Close != nil {
		s.hooks.Close(cause)
	}
}

// Stages upgrades to handlers that know nothing of WebSocket.
type Stages struct {
	adder   loop.Switcher[Adder]
	doubler loop.Switcher[Doubler]
}

// NewStages takes a Switcher for each.
func NewStages(a loop.Switcher[Adder], d loop.Switcher[Doubler]) Stages { return Stages{a, d} }

// JSON upgrades to an Adder.
func (s Stages) JSON(c loop.Conn[http1.Response], r http1.Request) error {
	return websocket.Upgrade(c, r, s.adder, Adder{}, websocket.Options{})
}

// Bytes upgrades to a Doubler.
func (s Stages) Bytes(c loop.Conn[http1.Response], r http1.Request) error {
	return websocket.Upgrade(c, r, s.doubler, Doubler{}, websocket.Options{})
}

// Adder answers a pair with its sum.
type Adder struct{}

func (Adder) OnMessage(c loop.Conn[int], pair [2]int) error { return c.Write(pair[0] + pair[1]) }

// Doubler answers bytes with them twice, off the loop.
type Doubler struct{}

func (Doubler) Serve(_ context.Context, b []byte) ([]byte, error) { return slices.Concat(b, b), nil }
