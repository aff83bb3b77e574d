package exchange

import (
	"context"
	"log/slog"
	"time"
)

// Values returns a context that has the request's values, and that never ends.
func (r Request) Values() context.Context {
	if r.h.values == nil {
		return context.Background()
	}
	return r.h.values
}

// SetValues gives the values of ctx, in place of those before, to each context that is made
// for r from now on. It does nothing if r is stale.
func (r Request) SetValues(ctx context.Context) {
	x := r.Exchange()
	if x == nil {
		return
	}
	if x.scope != nil {
		x.scope.Transport().Loop.RefuseStranger()
	}
	if ctx.Done() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	r.h.values, x.head.values = ctx, ctx // r may be a clone
}

// SetDeadline gives a deadline, on the loop's clock, to each context that is made for the
// request in hand from now on, unless that has an earlier one. It answers nothing.
func (x *Exchange) SetDeadline(at time.Duration) {
	if x.head.deadline == 0 || at < x.head.deadline {
		x.head.deadline = at
	}
}

type idKey struct{}

// An Identified is a context with the id of a request.
type Identified struct {
	context.Context
	ID string
}

// Value implements context.Context. It yields a pointer, since a string would be allocated.
func (c *Identified) Value(key any) any {
	if key == (idKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// ID returns the id of the request that ctx was made for, or "".
func ID(ctx context.Context) string {
	if c, ok := ctx.Value(idKey{}).(*Identified); ok {
		return c.ID
	}
	return ""
}

func (h *head) appendID(attrs []slog.Attr) []slog.Attr {
	if h.values == nil {
		return attrs
	}
	if id := ID(h.values); id != "" {
		return append(attrs, slog.String("request_id", id))
	}
	return attrs
}

// A subject is an Exchange as its scope sees it.
type subject Exchange

func (s *subject) Inheritance() (context.Context, time.Duration) {
	return s.head.values, s.head.deadline
}

func (s *subject) Describe(attrs []slog.Attr) []slog.Attr {
	h := &s.head
	if h.exchange == nil { // the input has not become a request
		return attrs
	}
	attrs = append(attrs, slog.String("method", h.Method[:min(len(h.Method), maxLogged)]))
	if pattern := h.pattern(); pattern != "" {
		attrs = append(attrs, slog.String("route", pattern))
	}
	return h.appendID(attrs)
}
