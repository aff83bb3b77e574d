package site

import (
	"context"
	"fmt"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// Routes has a route of each kind.
type Routes struct{ hooks *Hooks }

// NewRoutes is called for each connection.
func NewRoutes(hooks *Hooks) Routes { return Routes{hooks} }

var hello = http1.Response{Body: []byte("hello")}

// Hello does the least.
func (Routes) Hello(c Conn, _ Request) error { return c.Write(hello) }

// File uses each way to look at a request, and answers with the wildcard path.
func (Routes) File(c Conn, r Request) error {
	if len(r.PathValue("id")) == 0 || r.Query("q") == nil || len(r.Path()) == 0 || !r.HasToken("Accept", "b") {
		return errRefused
	}
	return c.Write(http1.Response{Body: r.PathValue("path")})
}

func echo(r Request) http1.Response {
	reply := http1.Response{Body: r.Body()}
	if r.User != "" {
		reply.Header = append(reply.Header, http1.Field{Name: "User", Value: r.User})
	}
	for name, value := range r.Trailers() {
		reply.Header = append(reply.Header, http1.Field{Name: "Trailed", Value: fmt.Sprintf("%s=%s", name, value)})
	}
	return reply
}

// Echo returns the body, the user and the trailers.
func (Routes) Echo(c Conn, r Request) error { return c.Write(echo(r)) }

// BlockingEcho is Echo off the loop.
func (Routes) BlockingEcho(_ context.Context, r Request) (http1.Response, error) { return echo(r), nil }

// Later is Echo after a millisecond.
func (Routes) Later(c Conn, r Request) error {
	reply := echo(r).Clone()
	c.After(time.Millisecond, func(c Conn) error { return c.Write(reply) })
	return nil
}

// Hook is the test's own.
func (h Routes) Hook(c Conn, r Request) error { return h.hooks.Route(c, r.Request) }

// Blocking is the test's own.
func (h Routes) Blocking(ctx context.Context, r Request) (http1.Response, error) {
	return h.hooks.Blocking(ctx, r.Request)
}

// An Item is the JSON of the typed routes.
type Item struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Created is an Item with a status.
type Created struct{ Item }

// HTTPStatus returns 201.
func (Created) HTTPStatus() int { return 201 }

// Get has a typed result.
func (h Routes) Get(_ context.Context, r Request) (Item, error) {
	return Item{Name: string(r.Path())}, h.typed()
}

// Add has a typed body too.
func (h Routes) Add(_ context.Context, _ Request, item Item) (Created, error) {
	item.Count++
	return Created{item}, h.typed()
}

// Delete has no result.
func (h Routes) Delete(context.Context, Request) error { return h.typed() }

func (h Routes) typed() error {
	if h.hooks.Typed == nil {
		return nil
	}
	return h.hooks.Typed()
}

// OnWritable is the test's own.
func (h Routes) OnWritable(c Conn) error {
	if h.hooks.Writable == nil {
		return nil
	}
	return h.hooks.Writable(c)
}

// OnClose is the test's own.
func (h Routes) OnClose(_ Conn, cause error) {
	if h.hooks.Close != nil {
		h.hooks.Close(cause)
	}
}

// Caught is Routes with an OnError.
type Caught struct{ Routes }

// NewCaught is called for each connection.
func NewCaught(hooks *Hooks) Caught { return Caught{Routes{hooks}} }

// OnError is the test's own.
func (h Caught) OnError(c Conn, err error) error {
	if h.hooks.Error == nil {
		return err
	}
	return h.hooks.Error(c, err)
}

// Plain has no patterns.
type Plain struct{}

// OnMessage returns the body.
func (Plain) OnMessage(c Conn, r http1.Request) error { return c.Write(http1.Response{Body: r.Body()}) }

// BlockingEcho returns the body with another status.
func (Plain) BlockingEcho(_ context.Context, r http1.Request) (http1.Response, error) {
	return http1.Response{Status: 202, Body: r.Body()}, nil
}
