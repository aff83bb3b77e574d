package reply

import (
	"cmp"
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errUnanswered = fmt.Errorf("%w: the close was waiting for an earlier request's answer", loop.ErrCloseTimeout)

// An ending is a close that waits for the answers which are due before it. Nothing is
// decoded meanwhile.
type ending struct {
	place *slot // the close comes after what this has written, or with nil after every answer
	steps []func()
	limit *conn.Timer
}

// Postpone implements conn.Turns.
func (q *Requests) Postpone(tag conn.Tag, cause error, end func()) bool {
	o := q.overlap
	if o == nil || q.first == nil || q.scope.Transport().Datagrams() || conn.Wraps(cause, loop.ErrOverBudget) {
		return false
	}
	place, waits := q.placeOfEnd(q.find(tag))
	switch e := o.ending; {
	case !waits:
		return false
	case e == nil:
		limit := q.scope.After(q.scope.Transport().Site.CloseTimeout, conn.Tag{}, q.giveUp)
		o.ending = &ending{place, []func(){end}, limit}
		q.scope.Hold(conn.HoldRequests)
	case place != nil && place.position < e.place.position: // no later answer may take that one's place
		e.place, e.steps = place, []func(){end, e.steps[len(e.steps)-1]}
	default:
		e.steps = append(e.steps, end)
	}
	return true
}

// placeOfEnd makes a close that a message has caused wait for the requests before that
// one, and any other only for what has been written. Own is the slot of the handle, or nil.
func (q *Requests) placeOfEnd(own *slot) (place *slot, waits bool) {
	if !q.config.Ordered {
		own = cmp.Or(own, q.inHand)
		return nil, q.scope.Handling && (own == nil || own.unanswered.Load() == 0) // or else it would wait for itself
	}
	place = q.slotFor(own)
	if place == nil {
		for place = q.last; place != nil && place.size == 0; {
			place = place.prev
		}
	}
	return place, place != nil && place != q.first
}

func (q *Requests) giveUp() error {
	q.scope.Ask(conn.Abort, conn.Tag{}, errUnanswered)
	return nil
}

func (q *Requests) endIfDue() {
	if q.overlap == nil || q.overlap.ending == nil {
		return
	}
	e := q.overlap.ending
	if q.first != e.place {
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
