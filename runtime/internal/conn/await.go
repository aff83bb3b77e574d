package conn

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A Job is the Owner of a request that has work for the blocking pool.
type Job interface {
	Owner
	Run(context.Context) error
	// Done comes on the loop after Run, or with context.Canceled in its place.
	Done(error)
}

// Reserve opens r, and takes a place in the pool for Submit or HoldFor. A patient job gets
// one past the capacity too, since nobody could be told of a refusal. Its connection is
// held meanwhile, so there is at most one such job for each.
func (s *Scope) Reserve(r *Request, j Job, tag Tag, patient bool) error {
	pool := &s.transport.Site.Pool
	switch {
	case s.Closing():
		return executor.ErrClosed
	case pool.load.Add(1) > int64(pool.Workers+pool.Queue) && !patient:
		pool.load.Add(-1)
		pool.rejected.Add(1)
		return executor.ErrFull
	}
	s.Begin(r, j, tag)
	r.job = j
	s.work.Running++
	return nil
}

// HoldFor decodes nothing until r's work is done. That starts once the current callback has returned.
func (s *Scope) HoldFor(r *Request) {
	s.work.awaited = r
	s.Hold(HoldAwait)
	s.Wake()
}

// Awaited returns the request that holds the scope, or nil.
func (s *Scope) Awaited() *Request {
	if !s.HeldBy(HoldAwait) {
		return nil
	}
	return s.work.awaited
}

// StartAwaited submits that request, if it is new.
func (s *Scope) StartAwaited() {
	if r := s.Awaited(); r != nil && !r.submitted {
		s.transport.Site.Pool.Submit(r)
	}
}

// finish runs on the loop after the work.
func (r *Request) finish(err error) {
	s := r.scope
	s.work.Running--
	if s.work.awaited == r {
		s.work.awaited = nil
		s.Release(HoldAwait)
	}
	s.Wake()
	r.Owner.(Job).Done(err)
}

// An await is the Job of Conn.Await.
type await struct {
	Request
	work func(context.Context) error
	then func(error) error
	moot bool // its request has failed meanwhile
}

// Await is described by loop.Conn.
func (s *Scope) Await(tag Tag, work func(context.Context) error, then func(error) error) error {
	if s.Closing() {
		return executor.ErrClosed
	}
	s.transport.Loop.RefuseStranger()
	if s.HeldBy(HoldAwait) {
		return ErrAwaiting
	}
	a := &await{work: work, then: then}
	err := s.Reserve(&a.Request, a, tag, false)
	if err == nil {
		s.HoldFor(&a.Request)
	}
	return err
}

func (a *await) Run(ctx context.Context) error { return a.work(ctx) }
func (a *await) Canceled()                     { a.moot = true }

func (a *await) Done(err error) {
	s, replay := a.scope, a.scope.work.Replay
	s.work.Replay = nil
	a.End()
	s.Call(a.Caller, func() error {
		if executor.AsPanic(err) == nil && !s.Closing() {
			err = a.then(err)
		}
		switch {
		case a.moot && !s.Closing() && executor.AsPanic(err) == nil:
			return nil
		case err != nil || replay == nil || s.Closing() || s.Stale(a.Tag):
			return err
		case s.HeldBy(HoldAwait): // then has awaited in its turn
			s.work.Replay = replay
			return nil
		}
		return replay()
	})
}
