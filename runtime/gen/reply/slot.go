package reply

import (
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// maxSpare is how many slots a loop keeps for use again.
const maxSpare = 8192

// A slot is one request's place among those of its connection.
type slot struct {
	conn.Request
	// unanswered is its serial until an answer, a failure or a close has claimed it. No other
	// goroutine reads anything else of a slot, so a stale Reply is harmless.
	unanswered atomic.Uint32
	slotState
}

type slotState struct {
	requests   *Requests
	prev, next *slot
	failure    error
	early

	counted  bool // it is a request, and not the output of an ordinary route
	sending  bool
	done     bool // no more is to be written for it
	gone     bool // from the list
	working  bool
	reusable bool // nothing in the runtime refers to it once it is gone
}

func newSlot(w *conn.Worker) *slot {
	last := len(w.Spare) - 1
	if last < 0 {
		return new(slot)
	}
	s := w.Spare[last].(*slot)
	w.Spare[last], w.Spare = nil, w.Spare[:last]
	return s
}

func recycle(w *conn.Worker, s *slot) {
	s.Request, s.slotState = conn.Request{}, slotState{early: early{bytes: s.bytes}}
	if len(w.Spare) < maxSpare {
		w.Spare = append(w.Spare, s)
	}
}

// claim reports whether the caller, with a handle's tag, is the one to end the request.
func (s *slot) claim(tag conn.Tag) bool {
	return tag.Serial() != 0 && s.unanswered.CompareAndSwap(tag.Serial(), 0)
}

// send answers a request that has been claimed. A panic in an encoder is that request's, and
// not the fault of whoever has the answer.
func send[Out any](s *slot, c conn.Handle[Out], msg Out) error {
	q := s.requests
	err := q.scope.Admit(s.Tag)
	if err == nil {
		s.sending = true
		err = tryWrite(q, s, c.Writer(), msg)
		s.sending = false
	}
	switch {
	case s.done:
	case err == nil || conn.IsDrop(err):
		s.reusable = s.Owner == conn.Owner(s) // and not a job, whose context is in it
		q.finish(s)
		return nil
	case !s.Open(): // the write has closed the connection, or begun the response
		s.Canceled()
	default:
		s.fail(err)
	}
	return err
}

func tryWrite[Out any](q *Requests, s *slot, w conn.Writer[Out], msg Out) (err error) {
	defer executor.Catch(&err)
	return writeFor(q, s, w, msg)
}

// fail has the OnErrors hear of a request that has been claimed, once no callback is running.
func (s *slot) fail(err error) {
	s.failure = err
	if s != s.requests.inHand {
		s.requests.scope.Transport().Loop.Defer(s)
	}
}

// Settle implements executor.Settler.
func (s *slot) Settle() {
	if s.done {
		return
	}
	q := s.requests
	s.End()
	q.inHand = s
	q.scope.Call(s.Caller, func() error { return s.failure })
	q.inHand = nil
	if !s.done {
		q.finish(s)
	}
}

// Failed implements conn.Failer.
func (s *slot) Failed(err error) bool {
	claimed := s.claim(s.Tag)
	if claimed {
		s.fail(err)
	}
	return claimed
}

// Canceled implements conn.Owner.
func (s *slot) Canceled() {
	if s.sending {
		return
	}
	s.unanswered.Store(0)
	s.requests.finish(s)
}

// reportLate logs an error that has come after the request's end. The OnErrors would answer it again.
func (q *Requests) reportLate(err error) {
	switch {
	case executor.AsPanic(err) != nil:
		q.scope.Report("handler panicked", err)
	case conn.IsFailure(err) && !q.scope.Closing():
		q.scope.Report("error after the answer", err)
	}
}
