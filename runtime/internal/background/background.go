// Package background runs a goroutine that works for a connection, outside the
// blocking pool and while the connection goes on decoding.
package background

import (
	"cmp"
	"runtime/pprof"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A Task is one such goroutine. OnClose and a shutdown wait for it.
type Task struct {
	scope  *conn.Scope
	origin uint16
	step   func(closed error) error
	woken  atomic.Bool
	warned bool // of the close
}

// Start runs work, which must recover its own panics. Step runs on the loop after
// each Wake, when s closes, and when work has returned. Its argument is nil while
// s is open, and its error is that of the handler that called Start.
func (t *Task) Start(s *conn.Scope, work func(), step func(closed error) error) error {
	if s.Closing() {
		return executor.ErrClosed
	}
	t.scope, t.origin, t.step = s, s.Origin(), step
	s.AddBackground(t)
	go t.run(work)
	return nil
}

// Wake asks for a step, from any goroutine. A task has at most one waiting, so
// the limit of the loop's queue does not apply.
func (t *Task) Wake() {
	if !t.woken.Swap(true) {
		t.scope.Transport().Loop.Tell(func() {
			t.woken.Store(false)
			t.advance()
		})
	}
}

// Closing implements conn.Background.
func (t *Task) Closing() {
	if !t.warned {
		t.advance()
	}
}

func (t *Task) run(work func()) {
	conn.GrowStack()
	pprof.SetGoroutineLabels(conn.BlockingLabels)
	defer t.scope.Transport().Loop.Tell(t.finish)
	_ = executor.Awaited(func() error { work(); return nil }) // work has no error, and no panic
}

func (t *Task) finish() {
	t.advance()
	t.scope.RemoveBackground(t)
}

func (t *Task) advance() {
	var closed error
	s := t.scope
	if s.Closing() {
		t.warned, closed = true, cmp.Or(s.Cause(), executor.ErrClosed)
	}
	s.Call(conn.Handling, t.origin, s.Sender, func() error { return t.step(closed) })
}
