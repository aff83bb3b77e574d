package loop

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// An Each reaches the loop-scoped state of type T on every loop of a server. Its
// methods may be called from any goroutine, and in constructors.
type Each[T any] opaque.Box[conn.Locals[T]]

// Len returns the number of loops, and so of values.
func (e Each[T]) Len() int { return opaque.Open(e).Len() }

// Index returns the number by which Do reaches l's value, or -1 if it has none.
func (e Each[T]) Index(l Loop) int { return opaque.Open(e).Index(opaque.Open(l)) }

// Do runs f on the ith loop with that loop's value, after what was asked before.
// It never blocks: it returns [ErrFull] if the loop's queue is full, and
// [ErrClosed] once the server has stopped.
func (e Each[T]) Do(i int, f func(*T)) error { return opaque.Open(e).Do(i, f) }

// Broadcast runs f on every loop with that loop's value, after what was asked
// before. Call it on the loop of from, which may have closed. That connection
// gets no next message until every loop has run f, so a fast sender is slowed
// down and nothing is lost, however full the loops' queues are.
//
// It returns [ErrFull], and runs nothing, if 4096 of from's broadcasts are pending,
// and [ErrClosed] if a loop has shut down.
//
// It works from OnClose. In a shutdown the loops drain side by side, so the receivers
// may have closed by then.
func (e Each[T]) Broadcast(from AnyConn, f func(*T)) error {
	return opaque.Open(e).Broadcast(conn.ScopeOf(from), f)
}
