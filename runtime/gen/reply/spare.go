package reply

import "github.com/loopgen/loopgen/runtime/internal/conn"

const (
	// longestRun bounds the slots that a connection has besides those in use.
	longestRun = 32
	// maxRuns is how many a loop keeps.
	maxRuns = 1024
)

// A run is slots that are used again together and in order. They were allocated side by
// side, and a pipeline of requests that keeps to them misses the cache far less often.
type run struct {
	first, last *slot // linked by next
	length      int
}

func (q *Requests) newSlot() *slot {
	r := &q.spare
	if r.first == nil {
		w := q.scope.Transport().Worker
		n := len(w.Spare) - 1
		if n < 0 {
			return new(slot)
		}
		first := w.Spare[n].(*slot)
		w.Spare[n], w.Spare = nil, w.Spare[:n]
		*r = run{first, first.prev, first.size}
		first.size = 0
	}
	s := r.first
	r.first, r.length, s.next = s.next, r.length-1, nil
	return s
}

func (q *Requests) recycle(s *slot) {
	s.Request, s.slotState = conn.Request{}, slotState{early: early{bytes: s.bytes}}
	r := &q.spare
	if r.first == nil {
		r.first = s
	} else {
		r.last.next = s
	}
	r.last = s
	r.length++
	if r.length == longestRun {
		q.returnRun()
	}
}

// returnRun leaves the run with the loop. Its first slot keeps the rest of it meanwhile.
func (q *Requests) returnRun() {
	r, w := &q.spare, q.scope.Transport().Worker
	if len(w.Spare) < maxRuns {
		r.first.prev, r.first.size = r.last, r.length
		w.Spare = append(w.Spare, r.first)
	}
	*r = run{}
}
