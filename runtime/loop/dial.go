package loop

import (
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Dialer makes connections with one of the spec's clients: the one whose last
// handler is an H, and writes Out.
type Dialer[H, Out any] opaque.Box[func(Loop, string, H) Conn[Out]]

// Dial connects to addr, which is host:port or has a scheme as in a spec, with
// h as the last handler. Call it on l, which must be one of the server's worker
// loops, and will serve the connection.
//
// It returns at once, and resolves the name off the loop. Writes queue until
// the connection is made. A failure goes to OnClose, with no OnOpen before it.
//
// A dial from a constructor of loop state begins when the server starts. One from
// the OnClose of a failed dial waits 100 ms once three have failed in a row.
//
// Once a shutdown has drained the accepted connections, a dial fails with
// [ErrShutdown].
func (d Dialer[H, Out]) Dial(l Loop, addr string, h H) Conn[Out] { return opaque.Open(d)(l, addr, h) }
