package loop

import (
	"container/list"
	"context"
	"sync/atomic"
)

// A job is one Await.
type job struct {
	socket *Socket
	origin uint16
	why    occasion
	route  bool // it is a Serve or a blocking route, rather than a handler's own Await
	sender sender
	work   func(context.Context) error
	then   func(error) error
	replay func() error // gives a stage its message again
	loan   []byte       // the message's memory, under test

	abandoned bool // its message has been answered in its place

	ctx     context.Context // nil until the job is in the pool
	cancel  context.CancelFunc
	claimed atomic.Bool   // by a worker, or by a close that came first
	queued  *list.Element // its place while it waits for a worker, under the pool's lock
}

// Await runs work on the server's blocking pool, once the current callback has
// returned, and afterwards then, on the loop, with its error. A nil then passes
// that error to the OnErrors.
//
// Meanwhile the connection decodes nothing, so replies keep their order and the
// current message stays valid. Its timers and tasks do run, and must not touch
// what work uses. A close cancels the context and skips then, and OnClose waits
// for work to return.
//
// Await returns [ErrFull] if the pool is saturated, and [ErrAwaiting] if the
// connection is awaiting already.
func (c Conn[Out]) Await(work func(context.Context) error, then func(Conn[Out], error) error) error {
	j := &job{work: work, sender: c.sender}
	if then != nil {
		j.then = func(err error) error { return then(c, err) }
	}
	return c.s.await(j)
}

// Serve awaits serve and writes its reply. It is for generated code.
func Serve[In, Out any](c Conn[Out], serve func(context.Context, In) (Out, error), msg In) error {
	var call struct { // one allocation for both
		job
		reply Out
	}
	call.sender, call.route = c.sender, true
	call.work = func(ctx context.Context) (err error) {
		call.reply, err = serve(ctx, msg)
		return err
	}
	call.then = func(err error) error {
		if err != nil {
			return err
		}
		return c.Write(call.reply)
	}
	return c.s.await(&call.job)
}

// ServeOneWay awaits a serve that has no reply. It is for generated code.
func ServeOneWay[In, Out any](c Conn[Out], serve func(context.Context, In) error, msg In) error {
	return c.s.await(&job{work: func(ctx context.Context) error { return serve(ctx, msg) }, sender: c.sender, route: true})
}

// ShedLoad makes c's blocking routes fail with [ErrFull] when the pool is full, in
// place of waiting. It is for a built-in codec that can tell its peer to try later.
func ShedLoad[Out any](c Conn[Out]) { c.s.flags |= sheds }

func (s *Socket) await(j *job) error {
	if s.closed() {
		return ErrClosed
	}
	s.loop.refuseStranger()
	switch {
	case s.heldBy(holdAwait):
		return ErrAwaiting
	case !s.site.server.pool.reserve(j.route && !s.is(sheds)):
		return ErrFull
	}
	j.socket, j.origin, j.why = s, s.origin, s.occasion()
	s.extra().job = j
	s.holds |= holdAwait
	s.schedule()
	return nil
}

func (s *Socket) startJob() {
	if j := s.rare.job; j.ctx == nil {
		j.ctx, j.cancel = context.WithCancel(context.Background())
		s.site.server.pool.submit(j)
	}
}

// awaitsWorker reports whether the socket has work that has yet to begin.
func (s *Socket) awaitsWorker() bool { return s.heldBy(holdAwait) && !s.rare.job.claimed.Load() }

// cancelJob ends the hold at once if the work has not begun.
func (s *Socket) cancelJob() {
	j := s.rare.job
	if j == nil {
		return
	}
	switch pool := &s.site.server.pool; {
	case j.ctx == nil:
		pool.unreserve()
	case j.claimed.CompareAndSwap(false, true):
		j.cancel()
		pool.withdraw(j)
	default:
		j.cancel()
		return
	}
	s.rare.job = nil
	s.holds &^= holdAwait
}

// abandonJob cancels the work, and drops its result.
func (s *Socket) abandonJob() {
	s.rare.job.abandoned = true
	s.cancelJob()
	s.schedule()
}

// finishJob runs on the loop after the work.
func (s *Socket) finishJob(j *job, err error) {
	s.rare.job = nil
	s.listenAgain(holdAwait)
	s.call(j.why, j.origin, j.sender, func() error {
		if _, panicked := asPanic(err); panicked || s.is(closing) {
			return err
		}
		if j.abandoned {
			return nil
		}
		if j.then != nil {
			err = j.then(err)
		}
		switch {
		case err != nil || j.replay == nil || s.is(closing):
			return err
		case s.heldBy(holdAwait): // then has awaited in its turn
			s.rare.job.replay = j.replay
			return nil
		}
		return j.replay()
	})
	if s.heldBy(holdAwait) {
		s.rare.job.loan = j.loan
	} else {
		s.loop.spoil(j.loan)
	}
}
