package loop

import (
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// After runs f on the loop after d, unless the timer is stopped or the
// connection closes first. An error from f is the handler's own.
//
// A connection may have 65,536 timers waiting, and one more aborts it with
// [ErrFull]. A UDP listener may have 1,048,576, and one more is logged and not set.
func (c Conn[Out]) After(d time.Duration, f func(Conn[Out]) error) Timer {
	w := conn.Handle[Out](c).Writer()
	return opaque.Wrap[Timer](c.s().After(d, c.tag(), func() error { return f(Conn[Out](conn.NewHandle(w, w.Scope().Tag()))) }))
}

// A Timer is a callback that [Conn.After] has arranged. Use it on the
// connection's loop. The zero Timer does nothing.
type Timer opaque.Box[*conn.Timer]

// Stop cancels the callback, and reports whether it was still to come.
func (t Timer) Stop() bool { return opaque.Open(t).Stop() }

// Reset makes the callback run after d, whether or not it has run or been
// stopped. It does not allocate, so it suits a deadline that each message moves.
func (t Timer) Reset(d time.Duration) { opaque.Open(t).Reset(d) }

// Idle says which kind of silence has lasted too long.
type Idle uint8

// The kinds.
const (
	ReadIdle  Idle = iota // nothing was received for read_idle
	WriteIdle             // nothing was sent for write_idle
	AllIdle               // neither happened for all_idle
)

func (k Idle) String() string { return [...]string{"read idle", "write idle", "all idle"}[k] }

// SetIdle replaces the spec's read_idle, write_idle or all_idle for this
// connection, as for a keep-alive that the peer chooses. It counts from now, and
// 0 turns it off. On a UDP listener it does nothing.
func (c Conn[Out]) SetIdle(kind Idle, d time.Duration) { c.s().SetIdle(conn.Event(kind), d) }
