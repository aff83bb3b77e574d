package loop

import (
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// This file keeps the server's own delays from counting against a peer: a stopped
// process, a handler that blocks, more ready sockets than one turn takes, or a hold.

const (
	// lateTimer is how late a timer must be for the turn's events to be out of date.
	lateTimer = 5 * time.Millisecond
	// slowTurn is how long a turn must take for its time to be too old to wait from.
	slowTurn = 10 * time.Millisecond
)

// lag is what a loop knows of its own delays.
type lag struct {
	lagging            bool          // sockets may be ready that this turn has not served
	slowBegin, slowEnd time.Duration // of the last slow turn
}

// noteTurn follows a turn of a loop that has timers.
func (l *reactor) noteTurn(end time.Duration) {
	if end-l.now >= slowTurn {
		l.slowBegin, l.slowEnd = l.now, end
	}
}

// noteEvents follows a wait. The poller's own wake-up may have taken one place.
func (l *reactor) noteEvents(n int) {
	when, ok := l.timers.next()
	l.lagging = ok && (n >= poll.MaxEvents-1 || l.now-when > lateTimer)
}

// waited returns how long a peer has had since a turn's time. A reply of a slow
// turn may have left only at its end.
func (l *reactor) waited(since time.Duration) time.Duration {
	if since >= l.slowBegin {
		since = max(since, l.slowEnd)
	}
	return l.now - since
}

// behind reports whether a timer would judge the socket by old news. The poller
// reports room for output only once there is much, which can take a slow reader
// minutes.
func (s *Socket) behind() bool {
	if s.fd < 0 || s.heldBy(holdConnect) {
		return false
	}
	return s.loop.lagging || s.is(blocked) || !s.held() && s.is(due) && (s.is(backlog) || s.watched&poll.Readable == 0)
}

func (s *Socket) catchUpForTimer() {
	s.schedule()
	if s.is(blocked) {
		s.flags &^= blocked
		s.flush()
	}
	s.catchUp()
}

// catchUp gives the input one step.
func (s *Socket) catchUp() {
	if s.is(backlog) && !s.held() {
		s.consume(nil)
	}
	if s.wantsInput() && !s.is(ended) {
		s.read()
	}
}

// Waited returns how long c's peer has had since t, a result of [Conn.Now], less
// any stall of the loop in that turn. It is for the built-in codecs.
func Waited[Out any](c Conn[Out], t time.Time) time.Duration {
	l := c.s.loop
	return l.waited(t.Sub(l.group.epoch))
}

// Stalled returns how long c's peer has taken none of the output that waits for it.
// It is for the built-in codecs.
func Stalled[Out any](c Conn[Out]) time.Duration {
	if s := c.s; s.rare != nil && s.rare.blockedAt != 0 {
		return s.loop.waited(s.rare.blockedAt - 1)
	}
	return 0
}

// Unread returns the input that has arrived for c, and that no codec has been
// shown. It is for the built-in codecs.
func Unread[Out any](c Conn[Out]) int { return c.s.unread() }

// Undelivered returns the output that has yet to reach c's peer, with that which the
// system has taken. It is for the built-in codecs.
func Undelivered[Out any](c Conn[Out]) int {
	if c.s.fd < 0 {
		return c.Unsent()
	}
	return c.Unsent() + c.s.loop.kernel.Unsent(int(c.s.fd))
}
