package conn

import (
	"context"
	"time"
)

type madeContext struct {
	context.Context
	cancel context.CancelFunc
}

// Canceled stands in for a context that was not used before its end.
var Canceled = func() *madeContext {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return &madeContext{ctx, cancel}
}()

// Context returns the request's real context, from any goroutine.
func (r *Request) Context() context.Context {
	if r.context.Load() == nil {
		made := new(madeContext)
		if r.Deadline == 0 {
			made.Context, made.cancel = context.WithCancel(r.parent())
		} else {
			made.Context, made.cancel = context.WithTimeout(r.parent(), r.Deadline-r.scope.transport.Loop.Clock())
		}
		if !r.context.CompareAndSwap(nil, made) {
			made.cancel()
		}
	}
	made := r.context.Load()
	if made == Canceled && r.values != nil {
		ctx, cancel := context.WithCancel(r.values)
		cancel()
		return ctx
	}
	return made.Context
}

func (r *Request) parent() context.Context {
	if r.values == nil {
		return context.Background()
	}
	return r.values
}

// CancelContext leaves one that is past its deadline to end with that error. Any
// goroutine may call it.
func (r *Request) CancelContext() {
	expired := r.Deadline != 0 && r.scope.transport.Loop.Clock() >= r.Deadline
	if !expired && !r.context.CompareAndSwap(nil, Canceled) {
		r.context.Load().cancel()
	}
}

// A LazyContext is a request's context, which costs nothing until a method is called.
type LazyContext struct{ Of *Request }

// Deadline implements context.Context, as do Done, Err and Value.
func (c LazyContext) Deadline() (time.Time, bool) { return c.Of.Context().Deadline() }
func (c LazyContext) Done() <-chan struct{}       { return c.Of.Context().Done() }
func (c LazyContext) Err() error                  { return c.Of.Context().Err() }
func (c LazyContext) Value(key any) any           { return c.Of.Context().Value(key) }
