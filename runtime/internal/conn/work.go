package conn

import (
	"container/list"
	"context"
	"slices"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A Job is one Await: work on the blocking pool, and what follows it on the loop.
type Job struct {
	Work   func(context.Context) error
	Then   func(error) error // nil passes the error on
	Sender Sender
	Route  bool // it is a Serve or a blocking route, rather than a handler's own Await

	Replay func() error // gives a stage its message again
	After  func()       // comes last, however the work has ended

	scope     *Scope
	origin    uint16
	why       Occasion
	abandoned bool // its message has been answered in its place

	ctx     context.Context // nil until the job is in the pool
	cancel  context.CancelFunc
	claimed atomic.Bool   // by a worker, or by a close that came first
	queued  *list.Element // its place while it waits for a worker, under the pool's lock
}

// Await holds the scope for j, which starts once the current callback has returned.
func (s *Scope) Await(j *Job) error {
	if s.Closing() {
		return executor.ErrClosed
	}
	s.transport.Loop.RefuseStranger()
	if s.HeldBy(HoldAwait) {
		return ErrAwaiting
	}
	reserved := s.transport.Site.Pool.reserve(j.Route && !s.ShedsLoad)
	if !reserved {
		return executor.ErrFull
	}
	j.scope, j.origin, j.why = s, s.origin, s.occasion
	s.extra().job = j
	s.Hold(HoldAwait)
	s.Wake()
	return nil
}

// Job returns the one that holds the scope, or nil.
func (s *Scope) Job() *Job {
	if !s.HeldBy(HoldAwait) {
		return nil
	}
	return s.work.job
}

// StartJob submits the job, if there is one and it is new.
func (s *Scope) StartJob() {
	if j := s.Job(); j != nil && j.ctx == nil {
		j.ctx, j.cancel = context.WithCancel(context.Background())
		s.transport.Site.Pool.submit(j)
	}
}

// cancelJob ends the hold at once if the work has not begun.
func (s *Scope) cancelJob() {
	switch j, pool := s.Job(), &s.transport.Site.Pool; {
	case j == nil:
		return
	case j.ctx == nil:
		pool.unreserve()
	case j.claimed.CompareAndSwap(false, true):
		j.cancel()
		pool.withdraw(j)
	default:
		j.cancel()
		return
	}
	s.work.job = nil
	s.holds &^= HoldAwait
}

// AbandonJob cancels the work, and drops its result.
func (s *Scope) AbandonJob() {
	s.work.job.abandoned = true
	s.cancelJob()
	s.Wake()
}

// finish runs on the loop after the work.
func (j *Job) finish(err error) {
	s := j.scope
	s.work.job = nil
	s.Release(HoldAwait)
	s.Call(j.why, j.origin, j.Sender, func() error { return j.follow(err) })
	if j.After != nil {
		j.After()
	}
}

func (j *Job) follow(err error) error {
	s := j.scope
	switch {
	case executor.AsPanic(err) != nil || s.Closing():
		return err
	case j.abandoned:
		return nil
	case j.Then != nil:
		err = j.Then(err)
	}
	switch {
	case err != nil || j.Replay == nil || s.Closing():
		return err
	case s.HeldBy(HoldAwait): // Then has awaited in its turn
		s.work.job.Replay = j.Replay
		return nil
	}
	return j.Replay()
}

// Background is work for a scope on a goroutine of its own. As for a Job, OnClose and
// a shutdown wait for it, but the scope goes on decoding.
type Background interface {
	// Closing is called, perhaps repeatedly, once the scope has begun to close.
	Closing()
}

// AddBackground counts b as the scope's work.
func (s *Scope) AddBackground(b Background) { s.extra().background = append(s.extra().background, b) }

// RemoveBackground says that b has ended.
func (s *Scope) RemoveBackground(b Background) {
	s.work.background = slices.DeleteFunc(s.work.background, func(other Background) bool { return other == b })
	s.Wake()
}

// WarnBackground tells that work of a close, if one has begun.
func (s *Scope) WarnBackground() {
	if s.Closing() && s.work != nil {
		for _, b := range s.work.background {
			b.Closing()
		}
	}
}

// Working reports whether code off the loop may be using the handlers.
func (s *Scope) Working() bool {
	return s.HeldBy(HoldAwait) || s.work != nil && len(s.work.background) > 0
}

// Unfinished reports whether a close would cut short such code, or a Ref's task.
func (s *Scope) Unfinished() bool {
	return s.Working() || s.refs.has(refTasks) && !s.refs.has(refClosed)
}
