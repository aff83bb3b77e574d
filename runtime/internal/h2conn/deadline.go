package h2conn

import (
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
)

const (
	// warningGrace is how long a client may take to confirm the warning, once that has reached it.
	warningGrace = time.Second
	// stopGrace is how long a client that is still sending has to read a whole response, before
	// its stream is reset. curl 7.88 drops a response that arrives together with the reset.
	stopGrace = 200 * time.Millisecond
	// leastInterval keeps many streams with different deadlines from each costing a look at all.
	leastInterval = time.Millisecond
)

var (
	errSlowHead = &h2wire.Error{Code: h2wire.EnhanceYourCalm, Reason: "a head has taken longer than header_timeout"}
	errSlowBody = &http1.Error{Status: 408}
)

// One timer serves the connection and all its streams. While anything could time out, it
// fires at least as often as the shortest wait is long, so no request has to touch it.

func (c *session) shortestWait() time.Duration {
	return min(c.config.HeaderTimeout, c.config.BodyTimeout, c.config.IdleTimeout)
}

// watch follows the start of a wait on a connection that may have been idle.
func (c *session) watch() { c.arm(executor.Later(c.now(), c.shortestWait())) }

// arm makes the timer fire by then.
func (c *session) arm(at time.Duration) {
	if at < c.fires {
		c.fires = at
		c.timer.Reset(at - c.now())
	}
}

// A review finds the nearest of the deadlines that have not passed.
type review struct{ next time.Duration }

func (r *review) passed(waited, limit time.Duration) bool {
	if waited < limit {
		r.next = min(r.next, limit-waited)
	}
	return waited >= limit
}

func (c *session) checkDeadlines() error {
	t, r := c.socket(), review{c.config.IdleTimeout}
	if c.occupied {
		r.next = c.shortestWait()
	} else { // the room for a burst of streams
		c.running, c.waiting = nil, nil
		c.wire.Shrink()
	}
	if t.Flow == conn.Blocked && r.passed(t.Stalled(), c.config.IdleTimeout) {
		c.scope.Ask(conn.Abort, conn.Tag{}, conn.ErrIdle)
		return nil
	}
	if c.scope.Held() { // by the budget, so the client cannot be heard
		c.headAt = c.now()
	}
	if c.wire.InHead() && r.passed(t.Loop.Waited(c.headAt), c.config.HeaderTimeout) {
		c.scope.Close(&conn.DecodeError{Err: errSlowHead})
		return nil
	}
	if c.leaving == staying && !c.occupied && r.passed(t.Loop.Waited(c.since), c.config.IdleTimeout) {
		c.leave(conn.ErrIdle)
	}
	if c.leaving == warned && c.occupied && t.Undelivered() > 0 {
		c.since = c.now()
	}
	if c.leaving == warned && r.passed(t.Loop.Waited(c.since), warningGrace) {
		c.closeToStreams()
	}
	for _, s := range c.running { // none of which is released before its Settle
		s.checkDeadlines(&r)
	}
	for s := range c.wire.Owners {
		if s.stopping && s.writes() && r.passed(c.now()-s.since, stopGrace) {
			c.commit(c.wire.AppendReset(c.scope.Buffer(), &s.wire, h2wire.NoError))
		}
	}
	r.next = max(r.next, leastInterval)
	c.fires = executor.Later(c.now(), r.next)
	c.timer.Reset(r.next)
	return nil
}

func (s *Stream) checkDeadlines(r *review) {
	c, scope := s.session, s.Scope()
	backlog, silence := s.state != nil && s.state.AllowsBacklog(), s.state != nil && s.state.AllowsSilence()
	switch {
	case s.Ended() || s.stopping:
	case s.framing == bodiless && s.wire.Closed(): // see noteSatisfied
		if r.passed(c.now()-s.since, c.config.IdleTimeout) {
			scope.Close(conn.ErrIdle)
		}
	case s.Unsent() > 0 && s.window() <= 0:
		if !backlog && r.passed(s.starved(), c.config.IdleTimeout) {
			s.Abort(conn.ErrIdle)
		}
		s.since = c.now()
	case silence || !s.wanted || s.wire.InputEnded() || scope.Held() || !scope.Writable() || c.scope.Held() || c.socket().Unwritable():
		s.since = c.now()
	case r.passed(s.Loop.Waited(s.since), c.config.BodyTimeout):
		s.reject()
		scope.Refuse(errSlowBody)
	}
}

// starved returns how long the client has given no window for the stream's output. One that waits
// its turn for the connection's window is not at fault while the others get theirs.
func (s *Stream) starved() time.Duration {
	if s.queued {
		return min(s.Stalled(), s.Loop.Waited(s.session.widened))
	}
	return s.Stalled()
}
