package reply

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errUnanswered = fmt.Errorf("%w: the close was waiting for an earlier request's answer", loop.ErrCloseTimeout)

// An ending is a close that waits for the answers which are due before it. Nothing is
// decoded meanwhile.
type ending struct {
	place *slot // the close comes after what this has written
	steps []func()
	limit *conn.Timer
}

// Postpone implements conn.Turns.
func (q *Requests) Postpone(cause error, end func()) bool {
	o := q.overlap
	if q.first == nil || conn.Wraps(cause, loop.ErrOverBudget) {
		return false
	}
	if o.ending == nil {
		place, waits := q.placeOfEnd()
		if !waits {
			return false
		}
		o.ending = &ending{place: place, limit: q.scope.After(q.scope.Transport().Site.CloseTimeout, conn.Tag{}, q.giveUp)}
		q.scope.Hold(conn.HoldRequests)
	}
	o.ending.steps = append(o.ending.steps, end)
	return true
}

// placeOfEnd makes a close that a message has caused wait for the requests before that
// one, and any other only for what has been written.
func (q *Requests) placeOfEnd() (place *slot, waits bool) {
	switch {
	case !q.config.Ordered:
		return q.inHand, q.scope.Handling && !q.onlyLeft(q.inHand)
	case q.scope.Handling:
		place = q.slotFor(conn.Tag{})
	default:
		for place = q.last; place != nil && place.size == 0; {
			place = place.prev
		}
	}
	return place, place != nil && place != q.first
}

func (q *Requests) onlyLeft(s *slot) bool { return q.first == nil || q.first == s && q.last == s }

func (q *Requests) giveUp() error {
	q.scope.Ask(conn.Abort, errUnanswered)
	return nil
}

func (q *Requests) endIfDue() {
	if q.overlap == nil || q.overlap.ending == nil {
		return
	}
	e := q.overlap.ending
	if q.config.Ordered && q.first != e.place || !q.config.Ordered && !q.onlyLeft(e.place) {
		return
	}
	q.overlap.ending = nil
	e.limit.Stop()
	for _, step := range e.steps {
		if !q.scope.Closing() {
			step()
		}
	}
}
