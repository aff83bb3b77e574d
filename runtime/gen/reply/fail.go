package reply

import (
	"context"
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

// fail has the OnErrors hear of a request that has been claimed, once no callback is running.
func (s *slot) fail(err error) {
	s.setFailure(err)
	if s != s.requests.inHand {
		s.requests.scope.Transport().Loop.Defer(s)
	}
}

// setFailure keeps only the text of an ErrAnswered, which is about another request, and would be ignored.
func (s *slot) setFailure(err error) {
	s.failure = s.requests.mustAnswer(err)
	if conn.Wraps(err, loop.ErrAnswered) {
		s.failure = fmt.Errorf("%v", err) //nolint:errorlint // see above
	}
}

// mustAnswer makes a failure of a Drop if the codec has numbered the request, as HTTP's do.
// Such a codec serves no other until that one has its response.
func (q *Requests) mustAnswer(err error) error {
	if q.ownSerials || conn.IsFailure(err) || !conn.IsDrop(err) || q.scope.HeldBy(conn.HoldSwitch) {
		return err
	}
	return conn.NoResponse(err)
}

// Settle implements executor.Settler.
func (s *slot) Settle() {
	if s.done {
		return
	}
	s.End()
	if a := s.await(); a != nil {
		a.End()
	}
	s.explain(func() { s.requests.scope.Call(s.Caller, func() error { return s.failure }) })
}

// await returns the Await that was begun through the request's Conn, or nil.
func (s *slot) await() *conn.Request {
	a := s.requests.scope.Awaited()
	if a == nil || !a.Open() || a.InStage() || a.Tag.Serial() != s.Tag.Serial() {
		return nil
	}
	return a
}

// explain runs the OnErrors, or what follows an Await of theirs, in the request's place.
func (s *slot) explain(f func()) {
	q := s.requests
	q.inHand = s
	f()
	if s.timedOut && s.begun { // the peer could take the next answers for the rest of this one
		q.scope.Ask(conn.Close, s.Tag, s.failure)
	}
	q.inHand = nil
	switch a := s.await(); {
	case s.done:
	case a != nil:
		a.Owner = explanation{a.Owner.(conn.Job), s}
	default:
		q.finish(s)
	}
}

// An explanation is an OnError's Await.
type explanation struct {
	conn.Job
	slot *slot
}

func (e explanation) Done(err error) { e.slot.explain(func() { e.Job.Done(err) }) }

// Failed implements conn.Turns, for the timers, Awaits and tasks of a Reply's Conn.
func (q *Requests) Failed(c conn.Caller, err error) bool {
	s := q.find(c.Tag)
	switch {
	case c.Tag.Serial() == 0 || c.InStage() || s == nil && !q.ownSerials:
		return false
	case s != nil && s == q.inHand: // on its way to the OnErrors
		return false
	case s != nil && s.claim(s.Tag):
		s.fail(err)
	default:
		q.reportLate(c.Tag, err)
	}
	return true
}

// reportLate logs an error that has come after the request's end. The OnErrors would answer it again.
func (q *Requests) reportLate(tag conn.Tag, err error) {
	switch {
	case executor.AsPanic(err) != nil:
		q.scope.ReportFor(tag, "handler panicked", err)
		if !q.scope.Transport().Datagrams() {
			q.scope.Ask(conn.Close, conn.Tag{}, err)
		}
	case conn.IsFailure(err) && !q.scope.Closing() && !conn.Wraps(err, context.Canceled):
		q.scope.ReportFor(tag, "error after the answer", err)
	}
}
