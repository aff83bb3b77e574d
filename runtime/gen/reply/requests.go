// Package reply sees that each request which takes a loop.Reply, or goes to a blocking route,
// gets one answer, in its turn and in its time. It is for generated code.
//
// It knows no protocol, and leaves contexts, the blocking pool and closing to package conn.
package reply

import (
	"context"
	"fmt"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/kept"
)

// Config is a spec's replies.
type Config struct {
	InFlight int
	Ordered  bool // answers leave in the order of their requests, though those overlap
	Timeout  time.Duration
	// HoldsMessages keeps an early answer as a copy and not as bytes, for encoders that
	// must see messages in the order in which they are sent.
	HoldsMessages bool
	// ShedsLoad fails a blocking route when the pool is full, rather than hold its connection.
	ShedsLoad bool
}

// Requests are those of one connection, or of one UDP socket.
type Requests struct {
	// Size is that of the message in hand, as it arrived.
	Size int

	scope       *conn.Scope
	config      *Config
	first, last *slot // in the order of arrival, until they have been sent
	inHand      *slot // whose method or OnError is running
	count       int   // of the places in InFlight that are taken
	timer       *conn.Timer
	overlap     *overlap // nil with one in flight
}

// overlap is what only requests that overlap need.
type overlap struct {
	crowded *slot // has taken the pool past its capacity
	writing bool  // an encoder is running, and its place is settled
	early   int   // bytes of output that wait for their turn
	kept    int   // all that the budget knows of
	input   []byte
	ending  *ending
}

// Bind comes before the connection opens.
func (q *Requests) Bind(s *gen.Scope, config *Config) {
	q.scope, q.config = s, config
	if config.InFlight > 1 {
		q.overlap = new(overlap)
	}
}

// add gives a request that has begun its place.
func (q *Requests) add(s *slot) {
	if q.overlap != nil && q.first == nil && !q.scope.Transport().Datagrams() {
		q.scope.UseTurns(q)
	}
	s.Answers, s.counted = true, true
	s.unanswered.Store(s.Tag.Serial())
	q.count++
	q.link(s)
}

func (q *Requests) link(s *slot) {
	s.requests, s.prev = q, q.last
	if q.last == nil {
		q.first = s
	} else {
		q.last.next = s
	}
	q.last = s
}

func (q *Requests) unlink(s *slot) {
	if s.prev == nil {
		q.first = s.next
	} else {
		s.prev.next = s.next
	}
	if s.next == nil {
		q.last = s.prev
	} else {
		s.next.prev = s.prev
	}
	s.prev, s.next, s.gone = nil, nil, true
	q.release(s)
}

// release frees the place of a request that has been sent, and whose work has returned.
func (q *Requests) release(s *slot) {
	if !s.gone || s.working {
		return
	}
	if s.counted {
		q.count--
	}
	if s.reusable && s != q.inHand {
		recycle(q.scope.Transport().Worker, s)
	}
}

// tagFor returns the tag of a request that has come with a handle's. A codec may have
// given it a serial already.
func (q *Requests) tagFor(tag conn.Tag) conn.Tag {
	if tag.Serial() != 0 {
		return tag
	}
	return conn.NewTag(tag.Sender, q.scope.Transport().Worker.NextSerial())
}

func (q *Requests) deadline() time.Duration {
	if q.config.Timeout == 0 {
		return 0
	}
	return executor.Later(q.scope.Transport().Loop.Now, q.config.Timeout)
}

// finish follows a request's answer, or its end without one.
func (q *Requests) finish(s *slot) {
	s.End()
	s.done = true
	if q.config.Ordered {
		q.advance()
	} else {
		q.unlink(s)
		q.endIfDue()
	}
	q.update()
}

// update brings the hold and the timer up to date.
func (q *Requests) update() {
	full := q.count >= q.config.InFlight
	if o := q.overlap; o != nil {
		full = full || o.crowded != nil || o.ending != nil || o.early > q.scope.Transport().Site.HighWatermark
	}
	if full {
		q.scope.Hold(conn.HoldRequests)
	} else {
		q.scope.Release(conn.HoldRequests)
	}
	switch {
	case q.config.Timeout == 0:
	case q.first != nil && q.timer == nil:
		q.expireLater(q.first)
	case q.first == nil && q.scope.Transport().Site.Shared: // whose shutdown waits for its timers
		q.timer.Stop()
		q.timer = nil
	}
}

// expireLater sets the one timer. All requests have the same timeout, so the first is due
// first, and the timer finds out when it fires whether that has been answered.
func (q *Requests) expireLater(s *slot) {
	q.timer = q.scope.After(s.Deadline-q.scope.Transport().Loop.Clock(), conn.Tag{}, q.expire)
}

func (q *Requests) expire() error {
	q.timer = nil
	for s := q.first; s != nil; s = s.next {
		if s.Deadline > q.scope.Transport().Loop.Now {
			q.expireLater(s)
			break
		}
		if s.claim(s.Tag) {
			s.fail(fmt.Errorf("no answer within replies.timeout of %v: %w", q.config.Timeout, context.DeadlineExceeded))
		}
	}
	return nil
}

// keep counts n bytes more, or fewer, against the server's budget.
func (q *Requests) keep(n int) {
	o := q.overlap
	kept.Resize(q.scope, o.kept, o.kept+n)
	o.kept += n
}
