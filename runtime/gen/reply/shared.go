package reply

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A UDP listener's senders share its socket, so to stop reading holds up them all. That is
// right while blocking work catches up. But a Reply may stay open until its timeout, so the
// socket does not wait for one, and refuses what it has no place for.

var errNoPlace = fmt.Errorf("as many requests are open as replies.in_flight allows: %w", loop.ErrFull)

// sharedAllowance is how many Replies may be open however short memory is.
const sharedAllowance = 256

// waitsForPlace reports whether requests that overlap are to stop the reading. With full,
// they are at InFlight.
func (q *Requests) waitsForPlace(full bool) bool {
	working := q.overlap.working
	if limit := q.config.Blocking; limit > 0 && working >= limit {
		return true
	}
	return full && (working > 0 || !q.scope.Transport().Site.Shared)
}

// admit refuses and counts a request that a shared socket has no place for. Open requests
// cannot be evicted, so they leave half of the budget to the rest of the server.
func (q *Requests) admit() (err error) {
	t := q.scope.Transport()
	switch {
	case q.overlap == nil || !t.Site.Shared:
	case int(q.count) >= q.config.InFlight:
		err = errNoPlace
	case int(q.count)-q.overlap.working >= sharedAllowance && t.Site.Budget.Used() > t.Site.Budget.Limit/2:
		err = loop.ErrOverBudget
	}
	if err != nil {
		t.CountLoss(q.Size, 0)
	}
	return err
}
