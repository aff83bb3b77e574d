package reply

import (
	"context"
	"fmt"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

var errTimeout = fmt.Errorf("no answer within replies.timeout: %w", context.DeadlineExceeded)

func (q *Requests) deadline() time.Duration {
	if q.config.Timeout == 0 {
		return 0
	}
	return executor.Later(q.scope.Transport().Loop.Now, q.config.Timeout)
}

// watchTime keeps one timer. All requests have the same timeout, so the first is due
// first, and the timer finds out when it fires whether that has been answered.
func (q *Requests) watchTime() {
	switch {
	case q.first != nil && q.timer == nil:
		q.expireLater(q.first)
	case q.first == nil && q.scope.Transport().Site.Shared: // whose shutdown waits for its timers
		q.timer.Stop()
		q.timer = nil
	}
}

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
		claimed := s.claim(s.Tag)
		if claimed {
			s.timedOut = true
			s.fail(errTimeout)
			q.noteExpired(s)
		}
	}
	return nil
}

// expired has the serials of the last requests to time out, at least as many as can be open.
// Their handlers may not know yet, and what they write would pass for another's answer.
type expired struct{ recent, earlier map[uint32]bool }

const leastExpired = 256

func (q *Requests) noteExpired(s *slot) {
	if !q.ownSerials || !s.isReply() || q.scope.Transport().Datagrams() {
		return
	}
	if q.expired == nil {
		q.expired = new(expired)
	}
	e := q.expired
	if e.recent == nil || len(e.recent) >= max(q.config.InFlight, leastExpired) {
		e.recent, e.earlier = map[uint32]bool{}, e.recent
	}
	e.recent[s.Tag.Serial()] = true
}

func (e *expired) has(tag conn.Tag) bool {
	return e != nil && (e.recent[tag.Serial()] || e.earlier[tag.Serial()])
}
