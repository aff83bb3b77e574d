package loop

import (
	"container/heap"
	"math"
	"time"
)

type timer struct {
	when  time.Duration
	order uint64 // of arming, which breaks ties
	place int    // in the heap, from 1; 0 when it is not armed
	fire  func() // must not panic
}

// timers holds a loop's armed timers.
type timers struct {
	heap  timerHeap
	armed uint64
}

// later adds without overflow, so that the longest Duration means never.
func later(now, d time.Duration) time.Duration {
	return now + min(max(d, 0), math.MaxInt64/2)
}

func (ts *timers) arm(t *timer, when time.Duration) {
	ts.armed++
	t.when, t.order = when, ts.armed
	if t.place > 0 {
		heap.Fix(&ts.heap, t.place-1)
	} else {
		heap.Push(&ts.heap, t)
	}
}

// disarm reports whether t was armed.
func (ts *timers) disarm(t *timer) bool {
	if t.place == 0 {
		return false
	}
	heap.Remove(&ts.heap, t.place-1)
	return true
}

func (ts *timers) next() (when time.Duration, ok bool) {
	if len(ts.heap) == 0 {
		return 0, false
	}
	return ts.heap[0].when, true
}

// fire runs the timers that are due, and reports whether there were any. One
// that they arm waits for the next turn, even if it is due.
func (ts *timers) fire(now time.Duration) (fired bool) {
	for last := ts.armed; len(ts.heap) > 0 && ts.heap[0].when <= now && ts.heap[0].order <= last; fired = true {
		t := ts.heap[0]
		ts.disarm(t)
		t.fire()
	}
	return fired
}

type timerHeap []*timer

func (h *timerHeap) Len() int { return len(*h) }

func (h *timerHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return a.when < b.when || a.when == b.when && a.order < b.order
}

func (h *timerHeap) Swap(i, j int) {
	ts := *h
	ts[i], ts[j] = ts[j], ts[i]
	ts[i].place, ts[j].place = i+1, j+1
}

func (h *timerHeap) Push(x any) {
	t := x.(*timer)
	*h = append(*h, t)
	t.place = len(*h)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.place = nil, (*h)[:last], 0
	return t
}
