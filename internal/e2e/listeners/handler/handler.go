// Package handler has the handlers of the listeners suite.
package handler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/loopgen/loopgen/runtime/loop"
)

// Probe obeys the lines that it knows, and echoes the others.
type Probe struct{}

// OnMessage answers one line.
func (Probe) OnMessage(c loop.Conn[[]byte], line []byte) error {
	switch string(line) {
	case "loop":
		return c.Write(fmt.Append(nil, c.Loop().Group().Name(), " ", c.Loop().Index()))
	case "addresses":
		return c.Write([]byte(Describe(c.LocalAddr(), c.RemoteAddr())))
	case "fail":
		return errors.New("failed on request")
	case "panic":
		panic("on request")
	case "close":
		c.Close(nil)
		return nil
	case "later":
		go func() { _ = c.Ref().Send([]byte("later")) }() // the test looks at what arrives
		return nil
	case "huge":
		return c.Write(make([]byte, 70_000))
	}
	return c.Write(line)
}

// Describe tells addresses apart by type and text.
func Describe(local, remote net.Addr) string { return fmt.Sprintf("%T %[1]v, %T %[2]v", local, remote) }

// Mirror sends each datagram back.
type Mirror struct{}

// OnMessage answers one datagram.
func (Mirror) OnMessage(c loop.Conn[[]byte], data []byte) error { return c.Write(data) }

// OnError answers with the error's text.
func (Mirror) OnError(c loop.Conn[[]byte], err error) error { return c.Write([]byte(err.Error())) }

// OnShutdown says that no reply is owed.
func (Mirror) OnShutdown(c loop.Conn[[]byte]) error {
	c.Finish()
	return nil
}

// Slow echoes from the blocking pool.
type Slow struct{}

// Serve answers one line.
func (Slow) Serve(_ context.Context, line []byte) ([]byte, error) { return line, nil }

// Policy is a chooser and a rejection policy that a test supplies.
type Policy struct {
	Pick   func(*loop.Group, netip.AddrPort) int
	Refuse loop.RejectPolicy
}

// NewPolicy takes the policy from the Config.
func NewPolicy(rules Rules) Policy { return Policy(rules) }

// Rules are the functions of a Policy.
type Rules Policy

// Choose calls Pick.
func (p Policy) Choose(g *loop.Group, peer netip.AddrPort) int { return p.Pick(g, peer) }

// Reject calls Refuse.
func (p Policy) Reject(l loop.Loop, task func()) error { return p.Refuse(l, task) }

// Hooks are the functions of a Gate. Each may be nil.
type Hooks struct {
	Listen, Accept func(net.Addr) error
	Close          func(error)
}

// Gate is an acceptor that a test supplies.
type Gate struct{ hooks Hooks }

// NewGate takes the hooks from the Config.
func NewGate(hooks Hooks) Gate { return Gate{hooks} }

// OnListen calls Listen.
func (g Gate) OnListen(local net.Addr) error { return call(g.hooks.Listen, local) }

// OnAccept calls Accept.
func (g Gate) OnAccept(remote net.Addr) error { return call(g.hooks.Accept, remote) }

// OnClose calls Close.
func (g Gate) OnClose(cause error) {
	if g.hooks.Close != nil {
		g.hooks.Close(cause)
	}
}

func call(hook func(net.Addr) error, addr net.Addr) error {
	if hook == nil {
		return nil
	}
	return hook(addr)
}

// Numbers turns lines into integers and back.
type Numbers struct{}

// OnMessage parses a line.
func (Numbers) OnMessage(_ loop.Conn[[]byte], line []byte) (int, error) {
	return strconv.Atoi(string(line))
}

// OnWrite formats a number.
func (Numbers) OnWrite(n int) ([]byte, error) { return []byte(strconv.Itoa(n)), nil }

// Caller passes on what happens to a dialed connection.
type Caller struct {
	Opened  chan Opening
	Numbers chan int
	Errors  chan error
	Closed  chan error
}

// An Opening is what a connection knew in OnOpen.
type Opening struct {
	Loop          loop.Loop
	Local, Remote net.Addr
}

// OnOpen sends to Opened.
func (h *Caller) OnOpen(c loop.Conn[int]) error {
	h.Opened <- Opening{c.Loop(), c.LocalAddr(), c.RemoteAddr()}
	return nil
}

// OnMessage sends to Numbers.
func (h *Caller) OnMessage(_ loop.Conn[int], n int) error {
	h.Numbers <- n
	return nil
}

// OnError sends to Errors, if that has room.
func (h *Caller) OnError(_ loop.Conn[int], err error) error {
	select {
	case h.Errors <- err:
		return nil
	default:
		return err
	}
}

// OnClose sends to Closed.
func (h *Caller) OnClose(_ loop.Conn[int], cause error) { h.Closed <- cause }

// HastyCaller names a second client.
type HastyCaller struct{ *Caller }
