package loop

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Pool sends requests through one of the spec's clients that has a pool, and
// matches the replies to them. An address is host:port, or has a scheme as in a spec.
type Pool[Req, Rep any] opaque.Box[interface {
	Call(Loop, string, Req, func(Rep, error))
	Do(context.Context, string, Req) (Rep, error)
}]

// Call encodes req for addr before it returns, so req may be borrowed. Call it on l,
// which must be one of the server's worker loops. Done runs once, on l and after Call has
// returned, with a reply that is borrowed or an error: [context.DeadlineExceeded] at the
// pool's timeout, [ErrFull] if too many calls wait, [ErrClosed] if the connection
// failed, and [ErrShutdown] late in a shutdown. A request is never sent twice.
func (p Pool[Req, Rep]) Call(l Loop, addr string, req Req, done func(Rep, error)) {
	p.mustBeSet()
	opaque.Open(p).Call(l, addr, req, done)
}

// Do is Call for blocking code. It waits for the reply, which the caller owns, or for
// the end of ctx. On an event loop it returns [ErrOnLoop].
func (p Pool[Req, Rep]) Do(ctx context.Context, addr string, req Req) (Rep, error) {
	p.mustBeSet()
	return opaque.Open(p).Do(ctx, addr, req)
}

func (p Pool[Req, Rep]) mustBeSet() {
	if opaque.Open(p) == nil {
		panic("loop: this Pool was never set; take it as a parameter of a constructor")
	}
}
