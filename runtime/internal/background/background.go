// Package background runs a goroutine that works for a connection, outside the
// blocking pool and while the connection goes on decoding.
package background

import (
	"cmp"
	"runtime"
	"runtime/pprof"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A Task is one such goroutine, and the request whose context it has. OnClose and a shutdown wait for it.
type Task struct {
	Request conn.Request
	Before  func() // each step, outside any callback; may be nil
	scope   *conn.Scope
	step    func(closed error) error
	woken   atomic.Bool
}

// Start runs work, which must recover its own panics. Step runs on the loop after
// each Wake, when s closes, and when work has returned. Its argument is nil while
// s is open, and its error is that of the handler that called Start.
func (t *Task) Start(s *conn.Scope, work func(), step func(closed error) error) error {
	if s.Closing() {
		return executor.ErrClosed
	}
	t.scope, t.step = s, step
	s.Begin(&t.Request, t, s.Tag())
	s.Work().Running++
	go t.run(work)
	return nil
}

// Wake asks for a step, from any goroutine. A task has at most one waiting, so
// the limit of the loop's queue does not apply. It implements conn.Waiter.
func (t *Task) Wake() {
	if !t.woken.Swap(true) {
		t.scope.Transport().Worker.Tell(func() {
			t.woken.Store(false)
			t.advance()
		})
	}
}

// Canceled implements conn.Owner.
func (t *Task) Canceled() { t.Wake() }

// growStack takes a new goroutine's stack to 16 KiB while that has few frames to copy. In the
// depths of a JSON encoder, the same growth costs a third of a route's time.
//
//go:noinline
func growStack() {
	var room [8 << 10]byte
	runtime.KeepAlive(&room)
}

func (t *Task) run(work func()) {
	growStack()
	pprof.SetGoroutineLabels(conn.BlockingLabels)
	defer t.scope.Transport().Worker.Tell(t.finish)
	_ = executor.Awaited(func() error { work(); return nil }) // work has no error, and no panic
}

func (t *Task) finish() {
	t.advance()
	t.Request.End()
	t.scope.Work().Running--
	t.scope.Wake()
}

func (t *Task) advance() {
	if t.Before != nil {
		t.Before()
	}
	var closed error
	s := t.scope
	if s.Closing() {
		closed = cmp.Or(s.Cause(), executor.ErrClosed)
	}
	s.Call(t.Request.Caller, func() error { return t.step(closed) })
}
