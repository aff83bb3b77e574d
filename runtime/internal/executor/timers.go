package executor

import (
	"container/heap"
	"math"
	"time"
)

// A Timer is a callback at a time on its loop's clock.
type Timer struct {
	When  time.Duration
	Fire  func() // must not panic
	order uint64 // of arming, which breaks ties
	place int    // in the heap, from 1; 0 when it is not armed
}

// Armed reports whether t is waiting to fire.
func (t *Timer) Armed() bool { return t.place > 0 }

// Timers holds a loop's armed timers.
type Timers struct {
	heap  timerHeap
	armed uint64
}

// Later adds without overflow, so that the longest Duration means never.
func Later(now, d time.Duration) time.Duration {
	return now + min(max(d, 0), math.MaxInt64/2)
}

// Arm sets or moves t.
func (ts *Timers) Arm(t *Timer, when time.Duration) {
	ts.armed++
	t.When, t.order = when, ts.armed
	if t.Armed() {
		heap.Fix(&ts.heap, t.place-1)
	} else {
		heap.Push(&ts.heap, t)
	}
}

// Disarm reports whether t was armed.
func (ts *Timers) Disarm(t *Timer) bool {
	if !t.Armed() {
		return false
	}
	heap.Remove(&ts.heap, t.place-1)
	return true
}

// Survives calls f while t, which is firing, seems still to be armed, and reports
// whether f has neither stopped nor moved it.
func (ts *Timers) Survives(t *Timer, f func()) bool {
	ts.Arm(t, t.When)
	order := t.order
	f()
	return t.order == order && ts.Disarm(t)
}

func (ts *Timers) moveTo(other *Timers) {
	for len(ts.heap) > 0 {
		t := ts.heap[0]
		ts.Disarm(t)
		other.Arm(t, t.When)
	}
}

func (ts *Timers) next() (when time.Duration, ok bool) {
	if len(ts.heap) == 0 {
		return 0, false
	}
	return ts.heap[0].When, true
}

// fire runs the timers that are due, and reports whether there were any. One
// that they arm waits for the next turn, even if it is due.
func (ts *Timers) fire(now time.Duration) (fired bool) {
	for last := ts.armed; len(ts.heap) > 0 && ts.heap[0].When <= now && ts.heap[0].order <= last; fired = true {
		t := ts.heap[0]
		ts.Disarm(t)
		t.Fire()
	}
	return fired
}

type timerHeap []*Timer

func (h *timerHeap) Len() int { return len(*h) }

func (h *timerHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return a.When < b.When || a.When == b.When && a.order < b.order
}

func (h *timerHeap) Swap(i, j int) {
	ts := *h
	ts[i], ts[j] = ts[j], ts[i]
	ts[i].place, ts[j].place = i+1, j+1
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	*h = append(*h, t)
	t.place = len(*h)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.place = nil, (*h)[:last], 0
	return t
}

// scheduledPerPending is generous, since these tasks wait by design.
const scheduledPerPending = 16

type scheduledTask struct {
	cancel func()
	tenant *Tenant // nil for the loop's own
}

// Schedule arms the timer of a user's task, unless there are too many. A shutdown
// disarms it and calls cancel.
func (l *Loop) Schedule(t *Timer, when time.Duration, cancel func()) error {
	if len(l.scheduled)/scheduledPerPending >= l.Group.config.MaxPendingTasks {
		return ErrFull
	}
	l.scheduled[t] = scheduledTask{cancel, l.running}
	l.Timers.Arm(t, when)
	return nil
}

// Unschedule undoes Schedule.
func (l *Loop) Unschedule(t *Timer) {
	l.Timers.Disarm(t)
	delete(l.scheduled, t)
}

// cancelScheduled cancels a tenant's tasks, or with nil all.
func (l *Loop) cancelScheduled(tenant *Tenant) {
	for t, task := range l.scheduled {
		if tenant == nil || task.tenant == tenant {
			l.Unschedule(t)
			task.cancel()
		}
	}
}
