// Package state holds, runs and closes a spec's state of server and loop scope. It is for generated code.
//
// The values of a loop state are closed side by side, but not that of a loop while it
// is stuck. A Close that fails does not stop the others. One that outlasts its time is
// left running, and the result is loop.ErrShutdownTimeout. Work that ignores its
// context does not put off Close for ever, so that the state can still save what it
// has.
package state

import (
	"iter"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/loop"
)

// maxBroadcasts bounds those of one connection. Its hold does so for messages, which
// leaves its timers and tasks, and a loop in one callback.
const maxBroadcasts = 4096

// Locals holds one T for each loop that serves connections.
type Locals[T any] struct {
	server    *gen.Server
	resources *conn.Resources
	values    []*T
	err       error // that ended Loops
}

// NewLocals returns empty Locals, once s has all its groups.
func NewLocals[T any](s *gen.Server) *Locals[T] {
	return &Locals[T]{server: s, resources: &s.Resources, values: make([]*T, len(s.Resources.Workers))}
}

// Loops iterates over the loops that have a value, and keeps each still meanwhile.
// Err tells whether it has reached them all.
func (s *Locals[T]) Loops() iter.Seq[loop.Loop] {
	return func(yield func(loop.Loop) bool) {
		for _, w := range s.resources.Workers {
			more := false
			s.err = s.server.Construct(w.Loop, func() { more = yield(opaque.Wrap[loop.Loop](w.Loop)) })
			if !more {
				return
			}
		}
	}
}

// Err says why Loops could not have a loop of a given group, or returns nil.
func (s *Locals[T]) Err() error { return s.err }

// Set gives l its value.
func (s *Locals[T]) Set(l loop.Loop, value *T) { s.values[s.Index(opaque.Open(l))] = value }

// Get returns l's value.
func (s *Locals[T]) Get(l loop.Loop) *T { return s.values[s.Index(opaque.Open(l))] }

// Each returns the handle that constructors are given. The methods below are its inside.
func (s *Locals[T]) Each() loop.Each[T] { return opaque.Wrap[loop.Each[T], conn.Locals[T]](s) }

// Len returns the number of values.
func (s *Locals[T]) Len() int { return len(s.values) }

// Index returns the number of l's value, or -1.
func (s *Locals[T]) Index(l *executor.Loop) int { return s.resources.IndexOf(l) }

// Do runs f with the ith value, on its loop.
func (s *Locals[T]) Do(i int, f func(*T)) error {
	return s.resources.Workers[i].TryExecute(func() { f(s.values[i]) })
}

// Broadcast runs f with each value on its loop, and holds from until all have.
func (s *Locals[T]) Broadcast(from *conn.Scope, f func(*T)) (err error) {
	if from == nil {
		return loop.ErrClosed
	}
	home := from.Transport().Loop
	home.RefuseStranger()
	pending := &from.Work().Broadcasts
	if *pending == maxBroadcasts {
		return loop.ErrFull
	}
	*pending++
	from.Hold(conn.HoldBroadcast)
	var ran atomic.Int32
	done := func() {
		if int(ran.Add(1)) == s.Len() {
			home.Tell(func() { endBroadcast(from) })
		}
	}
	for i, w := range s.resources.Workers {
		refused := w.ForceExecute(func() {
			defer done()
			f(s.values[i])
		})
		if refused != nil {
			err = refused
			done()
		}
	}
	return err
}

func endBroadcast(from *conn.Scope) {
	pending := &from.Work().Broadcasts
	*pending--
	if *pending == 0 && !from.Closing() {
		from.Release(conn.HoldBroadcast)
	}
}
