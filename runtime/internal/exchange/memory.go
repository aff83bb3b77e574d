package exchange

import (
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Keep counts n more bytes against the server's budget, until the request in hand has
// ended and its blocking route has returned.
func (x *Exchange) Keep(n int) {
	kept.Resize(x.Scope(), x.kept, x.kept+n)
	x.kept += n
}

func (x *Exchange) release() {
	kept.Release(x.Scope(), x.kept)
	x.kept = 0
}

// Size returns the memory of a clone of r, without a body that was collected.
func (r Request) Size() int { return len(r.raw) }

// Reserve is [Exchange.Keep] for work off the loop, which waits for the answer. It is
// for a buffer that is to grow from one size to another, and fails with
// [loop.ErrOverBudget] if there is no room.
//
// On a loop it does nothing, since a loop has only one such buffer at a time.
func (r Request) Reserve(from, to int) error {
	s := r.h.exchange.Scope()
	if s == nil || executor.OnLoop() {
		return nil
	}
	return <-s.Transport().Loop.Ask(func() error { return r.reserve(from, to) })
}

func (r Request) reserve(from, to int) error {
	x := r.Exchange()
	switch {
	case x == nil: // a handler has kept the request, so the memory is its own
		return nil
	case x.Scope().Closing():
		return loop.ErrClosed
	case !x.Scope().Affords(to):
		return loop.ErrOverBudget
	}
	x.Keep(to - from)
	return nil
}

// A Budget is the part of a request that can reserve memory. It fits in an interface.
type Budget struct{ h *head }

// Budget returns that of r.
func (r Request) Budget() Budget { return Budget{r.h} }

// Reserve is [Request.Reserve].
func (b Budget) Reserve(from, to int) error { return Request{h: b.h}.Reserve(from, to) }

// uncountedResult is the size up to which a result is left to be counted as output.
const uncountedResult = 64 << 10

// Encode runs encode, which makes the body of the response to r and returns its size, from
// work off the loop. No size is known beforehand, so only as many run at once as there are
// processors, each until its result is counted or refused.
func (r Request) Encode(encode func() int) error {
	if r.h == nil || r.h.exchange.Scope() == nil { // a stage has made up the request
		encode()
		return nil
	}
	places := r.h.exchange.Scope().Transport().Site.Encoding
	places <- struct{}{}
	defer func() { <-places }()
	if size := encode(); size > uncountedResult {
		return r.Reserve(0, size)
	}
	return nil
}
