package reply

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A job is a call of a blocking route, in one allocation.
type job[In, Out any] struct {
	slot
	conn   conn.Handle[Out]
	ctx    context.Context // in place of the request's own, to which it adds
	serve  func(context.Context, In) (Out, error)
	oneWay func(context.Context, In) error
	msg    In
	size   int // of msg, as it arrived
	weight int // and for the budget
	answer Out
	ran    bool
}

// Serve runs serve on the blocking pool, and answers with its result. If requests
// overlap, msg must own its memory.
func Serve[In, Out any](q *Requests, c loop.Conn[Out], serve func(context.Context, In) (Out, error), msg In) error {
	return (&job[In, Out]{serve: serve, msg: msg}).start(q, c)
}

// ServeOneWay is Serve for a route that has no reply.
func ServeOneWay[In, Out any](q *Requests, c loop.Conn[Out], serve func(context.Context, In) error, msg In) error {
	return (&job[In, Out]{oneWay: serve, msg: msg}).start(q, c)
}

// ServeWith is Serve with the context that add makes of the request's. It calls add at once,
// on the loop, and is only for one request at a time.
func ServeWith[In, Out any](q *Requests, c loop.Conn[Out], add func(context.Context) context.Context, serve func(context.Context, In) (Out, error), msg In) error {
	j := &job[In, Out]{serve: serve, msg: msg}
	err := j.start(q, c)
	if err == nil {
		j.ctx = add(conn.LazyContext{Of: &j.Request})
	}
	return err
}

func (j *job[In, Out]) start(q *Requests, c loop.Conn[Out]) error {
	if q.scope.HeldBy(conn.HoldAwait) { // a timer's, which came while the body was read
		return loop.ErrAwaiting
	}
	if err := q.admit(); err != nil {
		return err
	}
	j.conn, j.Deadline = conn.Handle[Out](c), q.deadline()
	err := q.scope.Reserve(&j.Request, j, q.tagFor(j.conn.Tag()), !q.config.ShedsLoad)
	if err != nil {
		return err
	}
	j.working = true
	q.add(&j.slot)
	if q.overlap == nil {
		q.scope.HoldFor(&j.Request) // which keeps the message where it is
		q.update()
		return nil
	}
	q.scope.UseTurns(q)
	q.overlap.working++
	pool := &q.scope.Transport().Site.Pool
	if pool.Crowded() {
		q.overlap.crowded = &j.slot
	}
	j.size, j.weight = q.Size, q.Size
	if q.config.Weighs {
		j.weight = max(j.size, weighDecoded(&j.msg))
	}
	q.keep(j.weight)
	q.update()
	pool.Submit(&j.Request)
	return nil
}

// A partial is a type of answer whose values may be only a part of one. Nothing follows the
// result of a blocking route, so its client would wait for ever.
type partial interface{ CheckFinal() error }

// Run implements conn.Job.
func (j *job[In, Out]) Run(ctx context.Context) (err error) {
	j.ran = true
	if j.ctx != nil {
		ctx = j.ctx
	}
	if j.oneWay == nil {
		j.answer, err = j.serve(ctx, j.msg)
		if r, ok := any(&j.answer).(partial); ok && err == nil {
			return r.CheckFinal()
		}
		return err
	}
	if err = j.oneWay(ctx, j.msg); err == nil {
		return loop.Drop
	}
	return err
}

// Done implements conn.Job.
func (j *job[In, Out]) Done(err error) {
	q, answer := j.requests, j.answer
	j.msg, j.answer, j.working = *new(In), *new(Out), false // the route may have kept its context
	if o := q.overlap; o != nil {
		o.working--
		q.keep(-j.weight)
		if !j.ran && q.scope.Closing() {
			q.scope.Transport().Lose(nil).Input += j.size
		}
		if o.crowded == &j.slot {
			o.crowded = nil
		}
	}
	q.release(&j.slot)
	claimed := j.claim(j.Tag)
	if claimed {
		deliver(&j.slot, j.conn, answer, err)
	} else if executor.AsPanic(err) != nil {
		q.reportLate(j.Tag, err)
	}
	q.update()
}
