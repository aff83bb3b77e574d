package reply

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Call gives msg to a method that takes a Reply.
func Call[In, Out any](q *Requests, c loop.Conn[Out], method func(loop.Reply[Out], In) error, msg In) (err error) {
	if err := q.admit(); err != nil {
		return err
	}
	h := conn.Handle[Out](c)
	h = conn.NewHandle(h.Writer(), q.tagFor(h.Tag()))
	s := q.newSlot()
	s.Deadline = q.deadline()
	q.scope.Begin(&s.Request, s, h.Tag())
	q.scope.UseTurns(q)
	q.add(s)

	q.inHand = s
	returned := false
	defer func() {
		if !returned { // the panic goes on, and is the failure
			_ = q.returned(s, loop.Drop)
		}
	}()
	err = method(opaque.Wrap[loop.Reply[Out]](conn.Reply[Out]{Conn: h, To: (*replier[Out])(s), Serial: h.Tag().Serial()}), msg)
	returned = true
	return q.returned(s, err)
}

// returned follows the method, and returns the error for the OnErrors. What they write
// comes next in the output, as for an ordinary route, and so in the request's place.
func (q *Requests) returned(s *slot, err error) error {
	q.inHand = nil
	switch {
	case s.done:
		if s.gone && s.reusable {
			q.recycle(s)
			q.update()
		}
	case s.failure != nil && !conn.IsFailure(err):
		err = s.failure
		fallthrough
	case s.failure != nil || err != nil && (conn.IsFailure(err) || conn.IsDrop(err)) && s.claim(s.Tag):
		q.finish(s)
		return q.mustAnswer(err)
	default:
		q.update()
	}
	if err != nil {
		q.reportLate(conn.Tag{}, err)
	}
	return nil
}

// A replier is a slot as a Reply sees it.
type replier[Out any] slot

func (r *replier[Out]) Send(c conn.Handle[Out], msg Out) error {
	c.Scope().Transport().Loop.RefuseStranger()
	if s := (*slot)(r); s.claim(c.Tag()) {
		return send(s, c.Writer(), &msg)
	}
	return loop.ErrAnswered
}

func (r *replier[Out]) Fail(c conn.Handle[Out], err error) {
	c.Scope().Transport().Loop.RefuseStranger()
	if s := (*slot)(r); s.claim(c.Tag()) {
		s.fail(err)
	}
}

func (r *replier[Out]) Context(c conn.Handle[Out]) context.Context {
	c.Scope().Transport().Loop.RefuseStranger()
	if r.Tag.Serial() == c.Tag().Serial() {
		return r.Request.Context()
	}
	return conn.Canceled
}

// Post passes the limit of the loop's queue, since a request can be claimed only once.
func (r *replier[Out]) Post(c conn.Handle[Out], msg Out, err error) error {
	s := (*slot)(r)
	if err == nil {
		msg = c.Writer().Clone(msg)
	}
	claimed := s.claim(c.Tag())
	if !claimed {
		return loop.ErrAnswered
	}
	c.Scope().Transport().Loop.Tell(func() { deliver(s, c, msg, err) })
	return nil
}

// deliver ends a request that has been claimed, when no callback is running.
func deliver[Out any](s *slot, c conn.Handle[Out], msg Out, err error) {
	switch {
	case s.done:
	case err != nil:
		s.setFailure(err)
		s.Settle()
	default:
		c.Scope().Transport().Enter()
		_ = send(s, c.Writer(), &msg) // which has failed the request
	}
}
