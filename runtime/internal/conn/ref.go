package conn

import (
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A refState is what other goroutines know of a scope: the tasks that they have
// posted and that have not run, and some flags. They share a word, so a scope that
// closes with none waiting has accepted none that it will not run.
type refState struct{ atomic.Uint32 }

// What [Scope.HasRef] can be asked.
const (
	RefOfStage = 1 << 27 // a stage has a Ref, or the Loop
	RefTaken   = 1 << 28 // some handler has
	RefNew     = 1 << 29 // and took one since ForgetNewRef

	refUnclaimed = 1 << 30 // and since the running handler was entered
	refClosed    = 1 << 31
	refTasks     = RefOfStage - 1
)

func (r *refState) has(bits uint32) bool { return r.Load()&bits != 0 }

// HasRef reports whether a way back to the scope has been taken.
func (s *Scope) HasRef(kind uint32) bool { return s.refs.has(kind) }

// ForgetNewRef clears RefNew.
func (s *Scope) ForgetNewRef() { s.refs.And(^uint32(RefNew)) }

// NoteRef records that a way back to the scope is taken. Any goroutine may call it.
func (s *Scope) NoteRef() {
	const all = RefTaken | RefNew | refUnclaimed
	if s != nil && s.refs.Load()&all != all {
		s.refs.Or(all)
	}
}

// claimRef puts a new Ref down to the handler that has just run. Nothing shows which
// handler a Ref's task is from.
func (s *Scope) claimRef() {
	s.refs.And(^uint32(refUnclaimed))
	if s.InStage() {
		s.refs.Or(RefOfStage)
	}
}

// Post queues a task, which must begin with RunPosted. Any goroutine may call it.
// A scope's first task is let past the queue's limit, so a full loop starves no one.
func (s *Scope) Post(task func()) (err error) {
	if s == nil || s.refs.has(refClosed) {
		return executor.ErrClosed
	}
	switch state := s.refs.Add(1); {
	case state&refClosed != 0:
		err = executor.ErrClosed
	case state&refTasks > 1:
		err = s.transport.Loop.TryExecute(task)
	default:
		err = s.transport.Loop.ForceExecute(task)
	}
	if err != nil {
		s.refs.Add(^uint32(0))
	}
	return err
}

// RunPosted calls f for a task that was posted, unless the scope is closing.
func (s *Scope) RunPosted(from Sender, f func() error) {
	s.refs.Add(^uint32(0))
	if !s.Closing() {
		s.Call(Posted, 0, from, f)
	}
}

// TasksDone reports whether a scope that has drained may close. It takes no more
// tasks, and if some are waiting it is due again once they have run.
func (s *Scope) TasksDone() bool {
	state := s.refs.Or(refClosed)
	if state&refTasks == 0 {
		return true
	}
	if !s.awaitsRef {
		s.awaitsRef = true
		s.transport.Loop.Tell(func() {
			s.awaitsRef = false
			s.Wake()
		})
	}
	return false
}
