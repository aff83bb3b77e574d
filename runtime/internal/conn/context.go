package conn

import (
	"context"
	"time"
)

type madeContext struct {
	context.Context
	cancel context.CancelFunc
	root   root
}

// A root is the parent of a request's context. It never ends.
type root struct {
	context.Context
	stopping chan struct{}
}

type stoppingKey struct{}

func (c *root) Value(key any) any {
	if key == (stoppingKey{}) {
		return c.stopping
	}
	return c.Context.Value(key)
}

// Stopping is described by package loop.
func Stopping(ctx context.Context) <-chan struct{} {
	stopping, _ := ctx.Value(stoppingKey{}).(chan struct{})
	return stopping
}

// Canceled stands in for a context that was not used before its end.
var Canceled = func() *madeContext {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return &madeContext{Context: ctx, cancel: cancel}
}()

// Context returns the request's real context, from any goroutine.
func (r *Request) Context() context.Context {
	if r.context.Load() == nil {
		made := &madeContext{root: root{r.parent(), r.scope.transport.Worker.stopping}}
		if r.Deadline == 0 {
			made.Context, made.cancel = context.WithCancel(&made.root)
		} else {
			made.Context, made.cancel = context.WithTimeout(&made.root, r.Deadline-r.scope.transport.Loop.Clock())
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
	if !r.expired() && !r.context.CompareAndSwap(nil, Canceled) {
		r.context.Load().cancel()
	}
}

func (r *Request) expired() bool {
	return r.Deadline != 0 && r.scope.transport.Loop.Clock() >= r.Deadline
}

// TimedOut reports whether the work may have seen its context end at the deadline.
func (r *Request) TimedOut() bool {
	made := r.context.Load()
	return made != nil && made.Err() == context.DeadlineExceeded //nolint:errorlint // a context does not wrap it
}

// TakeContext leaves the context that has been made to the caller, who must cancel it.
func (r *Request) TakeContext() context.CancelFunc { return r.context.Swap(Canceled).cancel }

// A LazyContext is a request's context, which costs nothing until Done is called.
type LazyContext struct{ Of *Request }

// Done implements context.Context, as do Deadline, Err and Value.
func (c LazyContext) Done() <-chan struct{} { return c.Of.Context().Done() }

func (c LazyContext) Deadline() (time.Time, bool) {
	if c.Of.Deadline == 0 {
		return time.Time{}, false
	}
	return c.Of.scope.transport.Loop.TimeAt(c.Of.Deadline), true
}

func (c LazyContext) Err() error {
	if c.Of.context.Load() == nil && !c.Of.expired() {
		return nil
	}
	return c.Of.Context().Err()
}

func (c LazyContext) Value(key any) any {
	if made := c.Of.context.Load(); made != nil && made != Canceled {
		return made.Value(key)
	}
	return (&root{c.Of.parent(), c.Of.scope.transport.Worker.stopping}).Value(key)
}
