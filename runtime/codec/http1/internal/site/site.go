// Package site is the server of package http1's tests.
package site

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

// A Conn takes responses.
type Conn = loop.Conn[http1.Response]

// Hooks are the parts of the handlers that a test supplies.
type Hooks struct {
	Stage    func(Conn, http1.Request) error
	Route    func(Conn, http1.Request) error
	Blocking func(context.Context, http1.Request) (http1.Response, error)
	Typed    func() error
	Writable func(Conn) error
	Write    func(http1.Response) error
	Error    func(Conn, error) error
	Close    func(cause error)
	Raw      func(loop.Conn[[]byte])
}

// A Request is one that Guard has let pass.
type Request struct {
	http1.Request
	User string
}

// Guard does what the field Guard asks for.
type Guard struct {
	hooks *Hooks
	user  string
}

// NewGuard is called for each connection.
func NewGuard(hooks *Hooks) Guard { return Guard{hooks: hooks} }

var errRefused = &http1.Error{Status: 401, Header: []http1.Field{{Name: "WWW-Authenticate", Value: "Bearer"}}}

// OnMessage runs before a pending body is read.
func (g *Guard) OnMessage(c Conn, r http1.Request) (Request, error) {
	if g.hooks.Stage != nil {
		if err := g.hooks.Stage(c, r); err != nil {
			return Request{}, err
		}
	}
	switch string(r.Header("Guard")) {
	case "refuse":
		return Request{}, errRefused
	case "answer":
		if err := c.Write(http1.Text(403, r.Pattern()+" "+string(r.PathValue("id")))); err != nil {
			return Request{}, err
		}
		return Request{}, loop.Drop
	case "await":
		if user := g.user; user != "" {
			g.user = ""
			return Request{r, user}, nil
		}
		return Request{}, g.lookUp(c, r)
	case "body":
		if r.BodyPending() {
			return Request{}, http1.NeedBody
		}
		return Request{r, fmt.Sprint("signed ", len(r.Body()))}, nil
	case "hook":
		return Request{}, cmp.Or(g.hooks.Route(c, r), loop.Drop)
	case "clone":
		r = r.Clone()
	case "greedy":
		return Request{}, http1.NeedBody
	case "panic":
		panic("in the stage")
	}
	return Request{Request: r}, nil
}

// lookUp takes a second.
func (g *Guard) lookUp(c Conn, r http1.Request) error {
	var user string
	return c.Await(func(context.Context) error {
		time.Sleep(time.Second)
		user = string(r.Header("User"))
		return nil
	}, func(Conn, error) error {
		if g.user = user; user == "" {
			return errRefused
		}
		return nil
	})
}

// Audit is a stage whose messages only hold the request.
type Audit struct{}

// OnMessage asks for the body if there is a field Audit.
func (Audit) OnMessage(_ Conn, r Request) (Request, error) {
	if r.Header("Audit") == nil {
		return r, nil
	}
	if r.BodyPending() {
		return r, http1.NeedBody
	}
	r.User += fmt.Sprint("audited ", len(r.Body()))
	return r, nil
}

// Stamp marks each response.
type Stamp struct{ hooks *Hooks }

// NewStamp is called for each connection.
func NewStamp(hooks *Hooks) Stamp { return Stamp{hooks} }

// OnMessage passes every request.
func (Stamp) OnMessage(_ Conn, r http1.Request) (Request, error) { return Request{Request: r}, nil }

// OnWrite adds a field, unless the hook fails.
func (s Stamp) OnWrite(r http1.Response) (_ http1.Response, err error) {
	if s.hooks.Write != nil {
		err = s.hooks.Write(r)
	}
	r = r.Clone()
	r.Header = append(r.Header, http1.Field{Name: "Stamp", Value: "yes"})
	return r, err
}

// Raw hands its connection to the test.
type Raw struct{ hooks *Hooks }

// NewRaw is called for each connection.
func NewRaw(hooks *Hooks) Raw { return Raw{hooks} }

// OnMessage calls the hook.
func (r Raw) OnMessage(c loop.Conn[[]byte], _ []byte) error {
	r.hooks.Raw(c)
	return nil
}
