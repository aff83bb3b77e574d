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
	RefTaken = 1 << 29 // a handler has a Ref, or the Loop
	RefNew   = 1 << 30 // and took one since ForgetNewRef

	refClosed = 1 << 31
	refTasks  = RefTaken - 1
)

func (r *refState) has(bits uint32) bool { return r.Load()&bits != 0 }

// HasRef reports whether a way back to the scope has been taken.
func (s *Scope) HasRef(kind uint32) bool { return s.refs.has(kind) }

// ForgetNewRef clears RefNew.
func (s *Scope) ForgetNewRef() { s.refs.And(^uint32(RefNew)) }

// NoteRef records that a way back to the scope is taken. Any goroutine may call it.
func (s *Scope) NoteRef() {
	const all = RefTaken | RefNew
	if s != nil && s.refs.Load()&all != all {
		s.refs.Or(all)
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
func (s *Scope) RunPosted(tag Tag, f func() error) {
	s.refs.Add(^uint32(0))
	if !s.Closing() {
		s.Call(Caller{Tag: tag}, f)
	}
}

// TasksDone reports whether a scope that has drained may close. It takes no more
// tasks, and if some are waiting it is due again once they have run.
func (s *Scope) TasksDone() bool {
	state := s.refs.Or(refClosed)
	if state&refTasks == 0 {
		return true
	}
	if w := s.Work(); !w.awaitsRef {
		w.awaitsRef = true
		s.transport.Loop.Tell(func() {
			w.awaitsRef = false
			s.Wake()
		})
	}
	return false
}
