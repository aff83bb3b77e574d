// Package watched is a generated server with admin, whose handlers do what the
// tests of package admin tell them.
package watched

//go:generate go tool loopgen generate

import (
	"errors"
	"net"
	"net/http"
	"strconv"

	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Admin gives the tests what the generated API does not.
func (s *Server) Admin() *admin.Server { return s.admin }

// Conn is the handle of every handler but Site.
type Conn = loop.Conn[[]byte]

// Hooks are called where they are set.
type Hooks struct {
	Listen   func()
	Accept   func() error
	New      func() error
	Open     func(Conn) error
	Message  func(Conn, string) error // in place of the echo
	Shutdown func(Conn) error         // in place of the close
	Std      http.HandlerFunc
}

// Gate is the acceptor.
type Gate struct{ hooks Hooks }

// NewGate is for the generated code, as is all that follows.
func NewGate(hooks Hooks) Gate { return Gate{hooks} }

func (g Gate) OnListen(net.Addr) error {
	if g.hooks.Listen != nil {
		g.hooks.Listen()
	}
	return nil
}

func (g Gate) OnAccept(net.Addr) error {
	if g.hooks.Accept == nil {
		return nil
	}
	return g.hooks.Accept()
}

type Echo struct {
	hooks Hooks
	raw   loop.Switcher[Raw]
}

func NewEcho(hooks Hooks, raw loop.Switcher[Raw]) (Echo, error) {
	if hooks.New == nil {
		return Echo{hooks, raw}, nil
	}
	return Echo{hooks, raw}, hooks.New()
}

func (e Echo) OnOpen(c Conn) error {
	if e.hooks.Open == nil {
		return nil
	}
	return e.hooks.Open(c)
}

func (e Echo) OnMessage(c Conn, line []byte) error {
	switch {
	case string(line) == "switch":
		return e.raw.Switch(c, Raw{})
	case e.hooks.Message == nil:
		return c.Write(line)
	}
	return e.hooks.Message(c, string(line))
}

func (e Echo) OnShutdown(c Conn) error {
	if e.hooks.Shutdown == nil {
		c.Close(nil)
		return nil
	}
	return e.hooks.Shutdown(c)
}

type Raw struct{}

func (Raw) OnMessage(c Conn, b []byte) error { return c.Write(b) }

type Upstream struct{ Message func() }

func (u Upstream) OnMessage(Conn, []byte) error {
	if u.Message != nil {
		u.Message()
	}
	return nil
}

type Site struct{ hooks Hooks }

func NewSite(hooks Hooks) Site { return Site{hooks} }

func (Site) Status(c loop.Conn[http1.Response], r http1.Request) error {
	code, err := strconv.Atoi(string(r.PathValue("code")))
	if err != nil {
		return &http1.Error{Status: 400}
	}
	return c.Write(http1.Response{Status: code})
}

func (Site) Stream(c loop.Conn[http1.Response], _ http1.Request) error {
	return errors.Join(
		c.Write(http1.Response{Status: 103}),
		c.Write(http1.Response{Part: http1.First}),
		c.Write(http1.Response{Part: http1.Last, Body: []byte("end")}),
	)
}

func (Site) Fail(loop.Conn[http1.Response], http1.Request) error { return errors.New("no database") }

func (s Site) Std(w http.ResponseWriter, r *http.Request) { s.hooks.Std(w, r) }
