package reply

import (
	"sync/atomic"
	"unsafe"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

const (
	// A connection's slots count against the budget in steps, so that most requests cost it nothing.
	slotsCounted = 256
	slotSize     = int(unsafe.Sizeof(slot{}))
)

// A slot is one request's place among those of its connection.
type slot struct {
	conn.Request
	// unanswered is its serial until an answer, a failure or a close has claimed it. No other
	// goroutine reads anything else of a slot, so a stale Reply is harmless.
	unanswered atomic.Uint32
	slotState
	short [16]byte // holds an early answer that fits
}

type slotState struct {
	requests   *Requests
	prev, next *slot
	position   uint64
	failure    error
	early

	counted  bool // it is a request, and not the output of an ordinary route
	begun    bool // a part of its answer has been written
	sending  bool
	timedOut bool
	done     bool // no more is to be written for it
	gone     bool // from the list
	working  bool
	reusable bool // nothing in the runtime refers to it once it is gone
}

// isReply is false for a blocking route's, whose context is part of it.
func (s *slot) isReply() bool { return s.Owner == conn.Owner(s) }

// claim reports whether the caller, with a handle's tag, is the one to end the request.
func (s *slot) claim(tag conn.Tag) bool {
	return tag.Serial() != 0 && s.unanswered.CompareAndSwap(tag.Serial(), 0)
}

// send answers a request that has been claimed. A panic in an encoder is that request's, and
// not the fault of whoever has the answer.
func send[Out any](s *slot, w conn.Writer[Out], msg *Out) error {
	q := s.requests
	err := q.scope.Admit(conn.Tag{Sender: s.Tag.Sender})
	if err == nil {
		s.sending = true
		err = tryWrite(q, s, w, msg)
		s.sending = false
	}
	switch {
	case s.done:
	case err == nil || conn.IsDrop(err):
		s.reusable = s.isReply()
		q.finish(s)
		return nil
	case !s.Open(): // the write has closed the connection, or begun the response
		s.Canceled()
	default:
		s.fail(err)
	}
	return err
}

func tryWrite[Out any](q *Requests, s *slot, w conn.Writer[Out], msg *Out) (err error) {
	defer executor.Catch(&err)
	return writeFor(q, s, w, msg)
}

// Canceled implements conn.Owner.
func (s *slot) Canceled() {
	if s.sending {
		return
	}
	s.unanswered.Store(0)
	s.requests.finish(s)
}
