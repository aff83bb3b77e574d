package executor

import (
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// This file keeps the server's own delays from counting against a peer: a stopped
// process, a handler that blocks, or more ready sockets than one turn takes.

const (
	// lateTimer is how late a timer must be for the turn's events to be out of date.
	lateTimer = 5 * time.Millisecond
	// slowTurn is how long a turn must take for its time to be too old to wait from.
	slowTurn = 10 * time.Millisecond
)

// lag is what a loop knows of its own delays.
type lag struct {
	Lagging            bool          // sockets may be ready that this turn has not served
	slowBegin, slowEnd time.Duration // of the last slow turn
}

// noteTurn follows a turn of a loop that has timers.
func (l *Loop) noteTurn(end time.Duration) {
	if end-l.Now >= slowTurn {
		l.slowBegin, l.slowEnd = l.Now, end
	}
}

// noteEvents follows a wait. The poller's own wake-up may have taken one place.
func (l *Loop) noteEvents(n int) {
	when, ok := l.Timers.next()
	l.Lagging = ok && (n >= poll.MaxEvents-1 || l.Now-when > lateTimer)
}

// Waited returns how long a peer has had since a turn's time. A reply of a slow
// turn may have left only at its end.
func (l *Loop) Waited(since time.Duration) time.Duration {
	if since >= l.slowBegin {
		since = max(since, l.slowEnd)
	}
	return l.Now - since
}

// WaitedSince is Waited for a result of Wall.
func (l *Loop) WaitedSince(t time.Time) time.Duration { return l.Waited(t.Sub(l.Group.epoch)) }
