package conn

import (
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// maxBroadcasts bounds those of one scope. Its hold does so for messages, which
// leaves its timers and tasks, and a loop in one callback.
const maxBroadcasts = 4096

// Locals holds one T for each of a server's Workers.
type Locals[T any] struct {
	*Resources
	Values []*T
}

// Broadcast runs f with each value on its loop, and holds s until all have.
func (l *Locals[T]) Broadcast(s *Scope, f func(*T)) (err error) {
	if s == nil {
		return executor.ErrClosed
	}
	s.transport.Loop.RefuseStranger()
	if s.extra().broadcasts == maxBroadcasts {
		return executor.ErrFull
	}
	s.work.broadcasts++
	s.Hold(HoldBroadcast)
	var ran atomic.Int32
	done := func() {
		if int(ran.Add(1)) == len(l.Values) {
			s.transport.Loop.Tell(s.endBroadcast)
		}
	}
	for i, w := range l.Workers {
		refused := w.Loop.ForceExecute(func() {
			defer done()
			f(l.Values[i])
		})
		if refused != nil {
			err = refused
			done()
		}
	}
	return err
}

func (s *Scope) endBroadcast() {
	s.work.broadcasts--
	if s.work.broadcasts == 0 && !s.Closing() {
		s.Release(HoldBroadcast)
	}
}
