// Package handler has the handlers of the binding tests.
package handler

import (
	"context"
	"net"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/loop"
)

// Hooks are what a test has the server call. Any may be nil.
type Hooks struct {
	Run      func(plain loop.Binder) error
	OnListen func(net.Addr) error
	OnAccept func() error
	Build    func() error
	Work     func() // for the line "work", off the loop

	Closed, GateClosed atomic.Int32
}

// A Runner is state with a Run.
type Runner struct {
	plain loop.Binder
	hooks *Hooks
}

// NewRunner takes the Binder of the listener plain.
func NewRunner(plain loop.Binder, hooks *Hooks) *Runner { return &Runner{plain, hooks} }

// Run calls its hook.
func (r *Runner) Run(context.Context) error {
	if r.hooks.Run == nil {
		return nil
	}
	return r.hooks.Run(r.plain)
}

// A Gate is an acceptor.
type Gate struct{ hooks *Hooks }

// NewGate returns a Gate.
func NewGate(hooks *Hooks) *Gate { return &Gate{hooks} }

// OnListen calls its hook.
func (g *Gate) OnListen(local net.Addr) error {
	if g.hooks.OnListen == nil {
		return nil
	}
	return g.hooks.OnListen(local)
}

// OnAccept calls its hook.
func (g *Gate) OnAccept(net.Addr) error {
	if g.hooks.OnAccept == nil {
		return nil
	}
	return g.hooks.OnAccept()
}

// OnClose counts.
func (g *Gate) OnClose(error) { g.hooks.GateClosed.Add(1) }

// A Probe answers a line with the address that it came to.
type Probe struct{ hooks *Hooks }

// NewProbe calls its hook.
func NewProbe(hooks *Hooks) (*Probe, error) {
	if hooks.Build == nil {
		return &Probe{hooks}, nil
	}
	return &Probe{hooks}, hooks.Build()
}

// OnMessage answers "work" once that is done.
func (p *Probe) OnMessage(c loop.Conn[[]byte], line []byte) error {
	if string(line) != "work" {
		return c.Write([]byte(c.LocalAddr().String()))
	}
	work := func(context.Context) error { p.hooks.Work(); return nil }
	return c.Await(work, func(c loop.Conn[[]byte], _ error) error { return c.Write([]byte("done")) })
}

// OnClose counts.
func (p *Probe) OnClose(loop.Conn[[]byte], error) { p.hooks.Closed.Add(1) }
