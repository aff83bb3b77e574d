// Package server is the generated server that the tests of nethttp run. Its routes
// all lead to the http.Handler of the test.
package server

import (
	"context"
	"net/http"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

// A Conn is a connection that takes responses.
type Conn = loop.Conn[http1.Response]

// Hooks are what a test puts into the pipeline. All but Handler may be nil.
type Hooks struct {
	Handler http.Handler
	Request func(Conn, http1.Request)
	Write   func(http1.Response) error
	Close   func(cause error)
}

// A Message is a request with the user that its X-User field names.
type Message struct {
	http1.Request
	user string
}

// UserKey finds the user in a request's context.
type UserKey struct{}

// Context panics for the user "panic".
func (m Message) Context(parent context.Context) context.Context {
	if m.user == "panic" {
		panic("no such user")
	}
	return context.WithValue(parent, UserKey{}, m.user)
}

// Stage stands for an auth stage.
type Stage struct{ hooks *Hooks }

// NewStage takes Config.Hooks.
func NewStage(hooks *Hooks) Stage { return Stage{hooks} }

// OnMessage has the body read first if there is an X-Collect field.
func (s Stage) OnMessage(c Conn, r http1.Request) (Message, error) {
	if r.BodyPending() && r.Header("X-Collect") != nil {
		return Message{}, http1.NeedBody
	}
	if s.hooks.Request != nil {
		s.hooks.Request(c, r)
	}
	return Message{r, string(r.Header("X-User"))}, nil
}

// OnWrite shows each part to the test.
func (s Stage) OnWrite(r http1.Response) (http1.Response, error) {
	if s.hooks.Write != nil {
		return r, s.hooks.Write(r)
	}
	return r, nil
}

// Routes is the last handler.
type Routes struct{ hooks *Hooks }

// NewRoutes takes Config.Hooks.
func NewRoutes(hooks *Hooks) Routes { return Routes{hooks} }

// Any is the net/http route.
func (h Routes) Any(w http.ResponseWriter, r *http.Request) { h.hooks.Handler.ServeHTTP(w, r) }

// Loop is a route on the loop.
func (Routes) Loop(c Conn, _ Message) error { return c.Write(http1.Text(200, "on the loop")) }

// OnClose tells the test.
func (h Routes) OnClose(_ Conn, cause error) {
	if h.hooks.Close != nil {
		h.hooks.Close(cause)
	}
}
