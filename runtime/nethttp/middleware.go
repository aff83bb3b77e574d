package nethttp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errLate = errors.New("nethttp: middleware called its next handler after it had returned")

// Use builds the server's middleware, each once, and numbers them from 0 for [Bridge.Through].
func (b *Bridge) Use(log *slog.Logger, middleware ...func(http.Handler) http.Handler) {
	for n, wrap := range middleware {
		b.middleware = append(b.middleware, wrap(&next{bridge: b, after: n, log: log}))
	}
}

// A Chain is the middleware of a route. Its methods are like [Bridge.Serve].
type Chain struct {
	bridge *Bridge
	order  []int
}

// Through returns the chain of the middleware with those numbers, the outermost first.
func (b *Bridge) Through(order ...int) Chain { return Chain{b, order} }

// Serve is for a net/http route.
func (c Chain) Serve(conn loop.Conn[http1.Response], r http1.Request, withContext func(context.Context) context.Context, handler http.HandlerFunc) error {
	return c.bridge.start(conn, r, withContext, &passage{order: c.order, handler: handler}, nil)
}

// Call is for a route that returns its response. That is given the request as the middleware has left it.
func (c Chain) Call(conn loop.Conn[http1.Response], r http1.Request, withContext func(context.Context) context.Context, route func(context.Context, http1.Request) (http1.Response, error)) error {
	return c.bridge.start(conn, r, withContext, &passage{order: c.order, route: route}, nil)
}

// Unrouted is for a request that the router answers.
func (c Chain) Unrouted(conn loop.Conn[http1.Response], r http1.Request, withContext func(context.Context) context.Context) error {
	return c.bridge.start(conn, r, withContext, &passage{order: c.order}, nil)
}

// A passage is one request's way through middleware that all requests share. It is
// their context, and does not change, so any goroutine can follow it any number of times.
type passage struct {
	context.Context
	order   []int
	handler http.HandlerFunc
	route   func(context.Context, http1.Request) (http1.Response, error)

	x       *call
	request http1.Request // a clone
}

type passageKey struct{ bridge *Bridge }

func (p *passage) Value(key any) any {
	if key == (passageKey{p.x.bridge}) {
		return p
	}
	return p.Context.Value(key)
}

// String keeps the request out of a log that prints its context.
func (p *passage) String() string { return fmt.Sprint(p.Context) }

// A next is what one middleware has wrapped.
type next struct {
	bridge *Bridge
	after  int
	log    *slog.Logger
}

func (n *next) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p, _ := r.Context().Value(passageKey{n.bridge}).(*passage)
	if p == nil || !slices.Contains(p.order, n.after) {
		n.log.Error("middleware has replaced the request's context, so the route is not known; derive the new one from r.Context(), as context.WithoutCancel does", "route", r.Pattern)
		http.Error(w, http.StatusText(http.StatusInternalServerError), http.StatusInternalServerError)
		return
	}
	if rest := p.order[slices.Index(p.order, n.after)+1:]; len(rest) > 0 {
		n.bridge.middleware[rest[0]].ServeHTTP(w, r)
		return
	}
	p.arrive(w, r)
}

// arrive follows the innermost middleware.
func (p *passage) arrive(w http.ResponseWriter, r *http.Request) {
	x, request := p.x, exchange.Request(p.request)
	if entered := x.enterRoute(); !entered {
		p.respond(w, p.missed())
		return
	}
	defer x.leaveRoute()
	switch {
	case request.Rerouted() || p.handler == nil && p.route == nil:
		p.respond(w, p.divert(request.AnswerUnrouted))
	case p.handler != nil:
		p.handler(w, r)
	default:
		p.respond(w, p.call(r))
	}
}

// enterRoute lets in one caller at a time, since a route may use its handler's fields. It lets
// in none once the request is over, when those belong to the next, or to OnClose.
func (x *call) enterRoute() (entered bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for x.inRoute && x.outcome == nil && x.ended == nil {
		x.changed.Wait()
	}
	if x.outcome != nil && !x.outcome.deserted { // http.TimeoutHandler does not wait for a client that has left
		x.report("the route did not run", errLate)
	}
	if x.outcome != nil || x.ended != nil {
		return false
	}
	x.inRoute = true
	return true
}

func (x *call) leaveRoute() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.inRoute = false
	if x.ended != nil {
		x.task.Wake()
	}
	x.changed.Broadcast()
}

// awaitRoute follows the middleware, which may have left the route running, as http.TimeoutHandler does.
func (x *call) awaitRoute() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.inRoute {
		x.task.Wake() // the response does not wait
	}
	for x.inRoute {
		x.changed.Wait()
	}
}
