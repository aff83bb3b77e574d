// Package handler has the handlers of the deployment tests.
package handler

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Probe answers the lines that it knows, and echoes the others.
type Probe struct{}

// OnMessage answers one line.
func (Probe) OnMessage(c loop.Conn[[]byte], line []byte) error {
	switch string(line) {
	case "loop":
		line = fmt.Append(nil, c.Loop().Index())
	case "addresses":
		line = fmt.Append(nil, c.RemoteAddr(), " to ", c.LocalAddr())
	case "draining":
		line = fmt.Append(nil, c.Draining())
	case "pid":
		line = fmt.Append(nil, os.Getpid())
	}
	return c.Write(line)
}

// Patient is a Probe that a shutdown does not close: its client has to.
type Patient struct{ Probe }

// OnShutdown says so to the client.
func (Patient) OnShutdown(c loop.Conn[[]byte]) error { return c.Write([]byte("shutdown")) }

// Greeter is a Probe that speaks first, and can switch to a plain one.
type Greeter struct{ next loop.Switcher[Probe] }

// NewGreeter takes the listener's upgrade.
func NewGreeter(next loop.Switcher[Probe]) Greeter { return Greeter{next} }

// OnOpen writes the addresses.
func (Greeter) OnOpen(c loop.Conn[[]byte]) error { return Probe{}.OnMessage(c, []byte("addresses")) }

// OnMessage answers one line.
func (g Greeter) OnMessage(c loop.Conn[[]byte], line []byte) error {
	if string(line) == "switch" {
		return g.next.Switch(c, Probe{})
	}
	return Probe{}.OnMessage(c, line)
}

// Hooks are the functions of a Gate. Each may be nil.
type Hooks struct {
	Accept func(net.Addr) error
	Close  func()
}

// Gate is an acceptor that a test supplies.
type Gate struct{ hooks Hooks }

// NewGate takes the hooks from the Config.
func NewGate(hooks Hooks) Gate { return Gate{hooks} }

// OnAccept calls Accept.
func (g Gate) OnAccept(remote net.Addr) error {
	if g.hooks.Accept == nil {
		return nil
	}
	return g.hooks.Accept(remote)
}

// OnClose calls Close.
func (g Gate) OnClose(error) {
	if g.hooks.Close != nil {
		g.hooks.Close()
	}
}

// Site answers every request alike.
type Site struct{}

// OnMessage answers one request.
func (Site) OnMessage(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Text(200, "ok"))
}

// A Fuse is state that fails when a test says so.
type Fuse struct{ blow chan error }

// NewFuse takes the channel from the Config.
func NewFuse(blow chan error) *Fuse { return &Fuse{blow} }

// Run returns what it is sent.
func (f *Fuse) Run(ctx context.Context) error {
	select {
	case err := <-f.blow:
		return err
	case <-ctx.Done():
		return nil
	}
}
