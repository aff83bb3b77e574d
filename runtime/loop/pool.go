package loop

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Pool sends requests through one of the spec's clients that has a pool, and
// matches the replies to them. An address is host:port, or has a scheme as in a spec.
//
// # Connections
//
// Each loop dials an address at its first call, and adds a connection, up to per_loop,
// when all that it has are busy. Each dial resolves the name again. One that outlasts
// timeout fails its calls, and goes on until connect_timeout. A client with tls cannot
// call a UDP address.
//
// After 3 failed dials in a row, or 10 connections that ended without a reply, the pool
// pauses before each dial: 20 ms, doubling to 500 ms, and shortened at random by up to
// half. During a pause calls fail at once, with the last cause.
//
// A connection is replaced once a call has timed out and no reply has come for timeout,
// or for twice that with ids. It is also replaced once max_pending calls, or half the
// ids, have timed out unanswered. It closes after its last call, and where calls keep
// their order, the next dial waits for that. The server's own stalls do not count towards
// timeout.
//
// In a shutdown, a pool works until the accepted connections have drained. Each of its
// connections then closes once its calls have ended.
//
// # Matching
//
// With match: order, a call that times out keeps its place, and its reply is ignored.
// With per_loop: 1, one loop's calls to one address arrive in order, unless one fails.
// Ids are set in a copy of the request, and the reply has the pool's id, not the caller's.
// They count up from 1, or on UDP come in a random order, and skip 0. One that timed out
// is not used again on that connection until its reply has come. A UDP socket keeps its
// port, so a forged reply needs only the right id.
//
// Input that cannot be decoded, or a reply that no call asked for, closes its stream
// and fails the calls on it. With match: order so does a bad message or noise, which
// may have been a reply. With ids, a described protocol's bad reply fails its own call
// with a *wire.Error if its id could be read, and anything else is logged. A bad
// datagram fails no call, but a refusal from the upstream's system fails all of that
// socket's.
//
// # Limits
//
// A new call fails with [ErrFull] past any of these:
//   - max_pending calls of one loop to one address
//   - max_write_buffer of unsent requests on one connection, apart from the largest, or
//     128 KiB while over half of max_buffered is in use
//   - as many ids as the field can hold, on the wire too for a described protocol
//   - max_pending calls, or half the ids, that time out during one dial
//   - 65,536 addresses on one loop. One is forgotten with its last connection, or 10
//     seconds later if that was lost.
//   - max_pending_tasks calls of Do that a loop has yet to take
type Pool[Req, Rep any] opaque.Box[interface {
	Call(Loop, string, Req, func(Rep, error))
	Do(context.Context, string, Req) (Rep, error)
}]

// Call encodes req for addr before it returns, so req may be borrowed. Call it on l,
// which must be one of the server's worker loops. Done runs once, on l and after Call has
// returned, with a reply that is borrowed or an error: [context.DeadlineExceeded] at the
// pool's timeout, [ErrFull] if too many calls wait, [ErrClosed] if the connection
// failed, and [ErrShutdown] late in a shutdown. A request is never sent twice.
//
// Done may call again, and a panic in it is logged and harms no other call. A call from
// a constructor of loop state begins when the server starts.
func (p Pool[Req, Rep]) Call(l Loop, addr string, req Req, done func(Rep, error)) {
	p.mustBeSet()
	opaque.Open(p).Call(l, addr, req, done)
}

// Do is Call for blocking code. It waits for the reply, which the caller owns, or for
// the end of ctx. On an event loop it returns [ErrOnLoop].
//
// It fails until the server has started. It takes the loops in turn, sends nothing if
// ctx ends before one has taken the call, and does not use req after it returns.
func (p Pool[Req, Rep]) Do(ctx context.Context, addr string, req Req) (Rep, error) {
	p.mustBeSet()
	return opaque.Open(p).Do(ctx, addr, req)
}

func (p Pool[Req, Rep]) mustBeSet() {
	if opaque.Open(p) == nil {
		panic("loop: this Pool was never set; take it as a parameter of a constructor")
	}
}
