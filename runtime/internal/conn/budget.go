package conn

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

const (
	// SmallHolding and TinyHolding are the sizes that the levels below go by.
	SmallHolding = 256 << 10
	TinyHolding  = 4 << 10
	// publishStep is how far a loop's count may be from what the others know of it.
	publishStep = 64 << 10
	retryEvery  = 5 * time.Millisecond
	// patience is how long a connection that holds much may stand still while memory is short.
	patience = 500 * time.Millisecond
	// longestWait is for a pass whose holder is not at fault.
	longestWait = 5 * time.Second
)

// These are in eighths of a budget.
const (
	levelPromised = 1 // the most that promises add up to
	levelRelieved = 4 // an eviction stops here, so that it need not run again at once
	levelShort    = 6 // connections that hold more than SmallHolding stop reading
	levelScarce   = 7 // and those with more than TinyHolding
	levelFull     = 8 // large output is refused, and even active holders are dropped
	levelOverrun  = 9 // the eviction lags, so any output that backs up is refused
)

// A Budget bounds the memory that a server holds for all its peers.
//
// Readers that it holds might all have half a message, so one at a time has the pass:
// its one message does not count, whatever its size. If the others still cannot go on,
// the largest holders are dropped; see evict.go.
//
// It counts the capacity of buffers, what codecs keep, and the read blocks that
// blocking work has borrowed. A pool's connections are never held, and are dropped
// last, since all its callers share them.
type Budget struct {
	Limit int64

	counted   atomic.Int64
	excused   atomic.Int64 // by the pass
	promised  atomic.Int64 // see Promise
	pass      atomic.Pointer[Transport]
	passes    atomic.Uint32 // how often it has been given back
	evicting  atomic.Bool
	trimAfter atomic.Int64 // in Unix nanoseconds
}

// Used returns the bytes that are held now.
func (b *Budget) Used() int64 { return b.counted.Load() + b.excused.Load() }

func (b *Budget) level(eighths int64) int64 { return b.Limit / 8 * eighths }

// above reports whether more bytes would take the budget past a level.
func (b *Budget) above(eighths int64, more int) bool {
	return b.counted.Load()+int64(more) > b.level(eighths)
}

// boundFor is above for the levels at which reading stops. That does not stop what is
// promised, whose buffers may take twice as much.
func (b *Budget) boundFor(eighths int64, more int) bool {
	return b.above(eighths, more+2*int(b.promised.Load()))
}

// An account is one loop's part of a budget. It counts with plain writes, so a
// message costs no lock, and most cost no atomic write.
type account struct {
	resources          *Resources
	counted, published int
	wasScarce          bool         // the budget, when it last published
	waiting            []*Transport // under HoldMemory
	retry, review      executor.Timer
	passes             uint32        // when it last looked
	movedAt            time.Duration // when the pass last changed hands, or it asked for an eviction
}

// usage is what the budget knows of a transport, beyond its total.
type usage struct {
	excused int
	backlog int // its output, less the largest message
}

// Keep counts n bytes more, or fewer, that a codec holds outside the buffers, such as
// a part of a body. The budget forgets them at OnClose.
func (s *Scope) Keep(n int) {
	if s.Attached() && s.state != closed {
		s.arrange().kept += n
		s.transport.recount()
	}
}

func (t *Transport) returnLoan() {
	if t.extras != nil && t.extras.loan != nil {
		t.Worker.Buffers.Return(t.extras.loan)
		t.extras.loan = nil
		t.Worker.publish()
	}
}

// recount brings the budget up to date with what the transport holds.
func (t *Transport) recount() { t.count(0) }

// count includes a message that is about to be written, until the next count.
func (t *Transport) count(coming int) {
	output, largest := t.Out.Memory()
	output, largest = output+coming, max(largest, coming)
	if w := t.scope.work; w != nil && t.scope.state != closed { // of which the pass excuses only one, too
		output, largest = output+w.Backlog, max(largest, min(w.Largest, w.Backlog))
	}
	input := t.in.Memory()
	if s := t.scope; s.arranged != nil && s.state != closed {
		input += s.arranged.kept
	}
	held := input + output
	if l := t.Layer(); l != nil {
		held += l.Memory()
	}
	change := held - t.held
	t.held = held
	if held > t.Worker.allowance() || t.hasPass() {
		t.extra().backlog = output - largest
		change -= t.excuse(input+largest, change)
	}
	if t.Meter != nil {
		t.Meter.Buffering(t)
	}
	t.Worker.counted += change
	t.Worker.publish()
}

func (t *Transport) hasPass() bool { return t.extras != nil && t.extras.excused > 0 }

// excuse returns the change in what the pass excuses, for a transport whose message, and
// whose count, have just changed. Only one that can be evicted may have it.
func (t *Transport) excuse(message, change int) int {
	b, w, before := &t.Site.Budget, t.Worker, t.extras.excused
	if _, ok := t.channel.(evictable); ok && message > w.allowance() && b.boundFor(levelShort, change+message) {
		b.pass.CompareAndSwap(nil, t)
	}
	if b.pass.Load() != t {
		return 0
	}
	ended := message <= w.allowance() || message < before && message <= SmallHolding
	needless := !b.above(levelRelieved, change+before+message) // even if it counted, and doubled
	if ended || needless {
		t.returnPass()
		return -before
	}
	t.extras.excused = message
	b.excused.Store(int64(message))
	if !w.review.Armed() { // or a silent holder would never be counted again
		w.review.Fire = t.recount
		w.Loop.Timers.Arm(&w.review, w.Loop.Now+patience)
	}
	return message - before
}

func (t *Transport) returnPass() {
	b := &t.Site.Budget
	t.Loop.Timers.Disarm(&t.Worker.review)
	t.extras.excused, t.Worker.review.Fire = 0, nil
	b.excused.Store(0)
	b.pass.Store(nil)
	b.passes.Add(1)
}

func (w *Worker) publish() {
	total := w.counted + w.Buffers.Lent
	change := total - w.published
	if change == 0 || total > 0 && max(change, -change) < publishStep {
		return
	}
	w.published = total
	b := &w.resources.Budget
	b.counted.Add(int64(change))
	w.wasScarce = b.boundFor(levelScarce, 0)
	if change > 0 && b.above(levelFull, 0) {
		w.resources.evict()
	}
}

// allowance is what a connection may read, and hold, without asking.
func (w *Worker) allowance() int {
	if w.wasScarce && w.resources.Budget.boundFor(levelScarce, 0) {
		return TinyHolding
	}
	return SmallHolding
}

// OverBudget reports whether output that has just grown is to be refused. Short of
// that, a backlog may stop the requests that cause it.
func (t *Transport) OverBudget() bool {
	t.recount()
	if t.Site.Pooled { // which refuses one call instead
		return false
	}
	if t.held <= SmallHolding {
		return t.Flow == Blocked && t.held > TinyHolding && t.Site.Budget.above(levelOverrun, 0)
	}
	if t.Site.Budget.above(levelFull, 0) && t.held-t.extras.excused > SmallHolding {
		return true
	}
	if t.extras.backlog > SmallHolding && !t.scope.HeldBy(HoldPressure) && !t.Site.Shared {
		t.awaitMemory()
	}
	return false
}

// Affords makes room for a message of n bytes that is about to be written, or reports that
// there is none, for a codec that has a better way to refuse one than a reset.
func (s *Scope) Affords(n int) bool {
	t, b := s.transport, &s.transport.Site.Budget
	if n <= SmallHolding {
		return true
	}
	if pass := b.pass.Load(); pass == nil || pass == t || !b.above(levelScarce, n) {
		t.count(n) // first, so that two loops cannot both count on the same room
		if t.hasPass() || !b.above(levelScarce, 0) {
			return true
		}
		t.recount()
	}
	t.Site.evict()
	return false
}

func (t *Transport) mayGrow() bool {
	t.recount()
	if t.held <= t.Worker.allowance() || t.Site.Pooled { // to hold that would hold up every caller
		return true
	}
	u := &t.extra().usage
	doubling := t.held - u.excused - u.backlog // what a message with no pass may need next
	return t.hasPass() && u.backlog <= SmallHolding || !t.Site.Budget.boundFor(levelShort, doubling)
}

// awaitMemory holds the transport if it may not grow now, and reports whether it is held.
func (t *Transport) awaitMemory() bool {
	if !t.scope.HeldBy(HoldMemory) && !t.mayGrow() {
		w := t.Worker
		t.scope.Hold(HoldMemory)
		w.waiting = append(w.waiting, t)
		if !w.retry.Armed() {
			w.movedAt = w.Loop.Now
			w.Loop.Timers.Arm(&w.retry, w.Loop.Now+retryEvery)
		}
	}
	return t.scope.HeldBy(HoldMemory)
}

// AwaitMemory is for a codec that keeps far more than it reads. It holds the decoding
// wherever the budget would hold the reading.
func (s *Scope) AwaitMemory() { s.transport.awaitMemory() }

// retryWaiting polls, so that no loop that frees memory need wake the others.
func (w *Worker) retryWaiting() {
	w.waiting = slices.DeleteFunc(w.waiting, func(t *Transport) bool {
		over := t.scope.Closing() || t.mayGrow()
		if over {
			t.NoteMoved()
			t.scope.Release(HoldMemory)
		}
		return over
	})
	if len(w.waiting) == 0 {
		return
	}
	w.Loop.Timers.Arm(&w.retry, w.Loop.Now+retryEvery)
	if passes := w.resources.Budget.passes.Load(); passes != w.passes {
		w.passes, w.movedAt = passes, w.Loop.Now
	}
	if w.Loop.Waited(w.movedAt) >= patience && slices.ContainsFunc(w.waiting, (*Transport).stuck) {
		w.movedAt = w.Loop.Now
		w.resources.evict()
	}
}

func (t *Transport) stuck() bool { return t.Stalled() >= patience }
