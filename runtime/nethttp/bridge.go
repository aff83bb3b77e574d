package nethttp

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

var errBusy = fmt.Errorf("nethttp: blocking.net_http is reached: %w", loop.ErrFull)

// A Bridge counts the handlers that a server is running. It is for generated code.
type Bridge struct {
	limit   int64
	running atomic.Int64
	refused atomic.Int64
	// Without a server in the context, httputil.ReverseProxy would end a response
	// that its upstream had cut short as if it were whole.
	server     http.Server
	middleware []http.Handler
}

// NewBridge returns a Bridge that runs up to limit handlers at once.
func NewBridge(limit int) *Bridge { return &Bridge{limit: int64(limit)} }

// Load is for package admin.
func (b *Bridge) Load() meter.Pool {
	return meter.Pool{Running: int(min(b.running.Load(), b.limit)), Limit: int(b.limit), Rejected: b.refused.Load()}
}

// Serve starts handler, or fails with [loop.ErrFull]. Call it on the loop, where it
// calls withContext, unless that is nil, to add to the request's context.
func (b *Bridge) Serve(conn loop.Conn[http1.Response], r http1.Request, withContext func(context.Context) context.Context, handler http.HandlerFunc) error {
	return b.start(conn, r, withContext, nil, handler)
}

// start takes a passage, or else a handler.
func (b *Bridge) start(conn loop.Conn[http1.Response], r http1.Request, withContext func(context.Context) context.Context, p *passage, handler http.Handler) error {
	if b.running.Add(1) > b.limit {
		b.running.Add(-1)
		b.refused.Add(1)
		return errBusy
	}
	request := exchange.Request(r)
	x := &call{bridge: b, conn: conn, expects: request.Head().Continue, invited: !r.BodyPending()}
	gen.ScopeOf(conn).Inherit(&x.task.Request, gen.ScopeOf(conn).Tag())
	ctx := x.task.Request.Context()
	if x.task.Request.Deadline != 0 {
		x.timed = newTimed(ctx)
		ctx, x.task.Before = x.timed, func() { x.exchange.CatchUp() }
	}
	x.served = served{ctx, &b.server, conn.LocalAddr()}
	ctx = &x.served
	started := false
	defer func() { // withContext may panic
		if !started {
			b.running.Add(-1)
			x.cancel()
		}
	}()
	if withContext != nil {
		ctx = withContext(ctx)
	}
	from := origin{ctx: ctx, request: r.Clone(), remote: conn.RemoteAddr(), maxBody: request.RouteMaxBody()}
	if p != nil && p.handler == nil { // the route streams nothing, so middleware need not read more than it would
		from.maxBody = request.MaxBody()
	}
	if p != nil {
		p.Context, p.x, p.request = ctx, x, from.request
		from.ctx, handler = p, b.middleware[p.order[0]]
	}
	x.wrapped, x.inRoute = p != nil, p == nil
	if state, ok := looptls.State(conn); ok {
		from.tls = new(state)
	}

	x.changed.L = &x.mu
	if r.BodyPending() {
		x.request = request
	} else {
		x.in.fill(from.request)
	}
	if err := request.Attach(x); err != nil {
		return err
	}
	x.exchange = request.Exchange()
	x.files, x.cloned = request.Exchange().FileSender(), request.Size()
	x.recount() // with no lock, since the handler has yet to start
	err := x.task.Start(gen.ScopeOf(conn), func() {
		defer x.vacate()
		defer x.awaitRoute()
		x.run(handler, from)
	}, x.step)
	started = err == nil
	return err
}
