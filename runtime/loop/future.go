package loop

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Future is the result of a task. A task that was refused has a future too,
// which is already done, with the reason as its error.
type Future[T any] struct {
	claimed atomic.Bool // by whoever is to finish it
	done    chan struct{}
	value   T
	err     error
	cleanUp func() // after Cancel
}

func newFuture[T any]() *Future[T] { return &Future[T]{done: make(chan struct{})} }

// Done returns a channel that is closed when the result is there.
func (f *Future[T]) Done() <-chan struct{} { return f.done }

// Wait returns the result, or the context's error if that ends first. On an
// event loop it does not wait, but returns [ErrOnLoop].
func (f *Future[T]) Wait(ctx context.Context) (value T, err error) {
	if err := await(ctx, f.done); err != nil {
		return value, err
	}
	return f.value, f.err
}

// Cancel keeps the task from running, or from running again, and reports
// whether it was in time. The result is then [ErrCanceled].
func (f *Future[T]) Cancel() bool {
	if !f.fail(ErrCanceled) {
		return false
	}
	if f.cleanUp != nil {
		f.cleanUp()
	}
	return true
}

func (f *Future[T]) fail(err error) bool {
	if !f.claimed.CompareAndSwap(false, true) {
		return false
	}
	f.err = err
	close(f.done)
	return true
}

func (f *Future[T]) run(l *executor.Loop, task func() (T, error)) {
	if !f.claimed.CompareAndSwap(false, true) {
		return
	}
	f.err = runForFuture(l, func() (err error) {
		f.value, err = task()
		return err
	})
	close(f.done)
}

// runForFuture logs a panic as well as returning it, since nobody may wait. It
// posts the report, because a rejection policy may run it off the loop.
func runForFuture(l *executor.Loop, task func() error) error {
	err := executor.Try(task)
	if p := executor.AsPanic(err); p != nil && !l.Tell(func() { l.Report("task failed", err) }) {
		l.Log.Error("task failed", "error", err.Error(), "stack", string(p.Stack))
	}
	return err
}

// await waits for done, unless that would block an event loop.
func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	default:
	}
	if err := mayWait(ctx); err != nil {
		return err
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func mayWait(ctx context.Context) error {
	if executor.OnLoop() {
		return ErrOnLoop
	}
	return ctx.Err()
}

// Submit is [Loop.Execute] for a task with a result.
func Submit[T any](l Loop, task func() (T, error)) *Future[T] {
	f := newFuture[T]()
	if err := l.Execute(func() { f.run(opaque.Open(l), task) }); err != nil {
		f.fail(err)
	}
	return f
}

// InvokeAll spreads the tasks over the group, and returns their results in
// order with their errors joined. If ctx ends, those not yet begun are canceled.
func InvokeAll[T any](ctx context.Context, g *Group, tasks ...func() (T, error)) ([]T, error) {
	if err := mayWait(ctx); err != nil {
		return nil, err
	}
	futures := make([]*Future[T], len(tasks))
	for i, task := range tasks {
		futures[i] = Submit(g.Next(), task)
	}
	defer cancelAll(futures)
	values, errs := make([]T, len(tasks)), make([]error, len(tasks))
	var ended error
	for i, f := range futures {
		if err := await(ctx, f.done); err != nil {
			ended = err
			continue
		}
		values[i], errs[i] = f.value, f.err
	}
	return values, errors.Join(append(errs, ended)...)
}

// InvokeAny spreads the tasks over the group, returns the first success, and
// cancels those not yet begun. If all fail, it returns their errors joined.
func InvokeAny[T any](ctx context.Context, g *Group, tasks ...func() (T, error)) (none T, err error) {
	if err := mayWait(ctx); err != nil {
		return none, err
	}
	if len(tasks) == 0 {
		return none, errors.New("loop: InvokeAny needs a task")
	}
	futures, finished := make([]*Future[T], len(tasks)), make(chan *Future[T], len(tasks))
	for i, task := range tasks {
		f, l := newFuture[T](), g.Next()
		futures[i] = f
		if err := l.Execute(func() { f.run(opaque.Open(l), task); finished <- f }); err != nil {
			f.fail(err)
			finished <- f
		}
	}
	defer cancelAll(futures)
	var errs []error
	for range tasks {
		select {
		case f := <-finished:
			if f.err == nil {
				return f.value, nil
			}
			errs = append(errs, f.err)
		case <-ctx.Done():
			return none, errors.Join(append(errs, ctx.Err())...)
		}
	}
	return none, errors.Join(errs...)
}

func cancelAll[T any](futures []*Future[T]) {
	for _, f := range futures {
		f.Cancel()
	}
}
