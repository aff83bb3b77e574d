package loop

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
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

func (f *Future[T]) run(l *reactor, task func() (T, error)) {
	if !f.claimed.CompareAndSwap(false, true) {
		return
	}
	f.err = l.runForFuture(func() (err error) {
		f.value, err = task()
		return err
	})
	close(f.done)
}

// runForFuture logs a panic as well as returning it, since nobody may wait. It
// posts the report, because a rejection policy may run it off the loop.
func (l *reactor) runForFuture(task func() error) error {
	err := try(task)
	if p, ok := asPanic(err); ok && !l.tell(func() { l.report("task failed", err) }) {
		l.log.Error("task failed", "error", err.Error(), "stack", string(p.Stack))
	}
	return err
}

// await waits for done, unless that would block an event loop.
func await(ctx context.Context, done <-chan struct{}) error {
	if isClosed(done) {
		return nil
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

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func mayWait(ctx context.Context) error {
	if calledFrom(loopFrame) {
		return ErrOnLoop
	}
	return ctx.Err()
}

// Submit is [Loop.Execute] for a task with a result.
func Submit[T any](l Loop, task func() (T, error)) *Future[T] {
	f := newFuture[T]()
	if err := l.Execute(func() { f.run(l.r, task) }); err != nil {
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
		select {
		case <-f.done:
		case <-ctx.Done():
			if !isClosed(f.done) {
				ended = ctx.Err()
				continue
			}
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
		if err := l.Execute(func() { f.run(l.r, task); finished <- f }); err != nil {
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

// Schedule runs task on l once, after delay. A shutdown cancels it.
//
// A loop holds at most 16 times MaxPendingTasks scheduled tasks, those that
// repeat included. The future of one more fails with [ErrFull].
func Schedule[T any](l Loop, delay time.Duration, task func() (T, error)) *Future[T] {
	f, t := newFuture[T](), new(timer)
	t.fire = func() {
		l.r.unschedule(t)
		l.r.enterTask()
		f.run(l.r, task)
	}
	return schedule(l, f, t, later(l.r.clock(), delay))
}

// ScheduleAtFixedRate runs task after delay, and then at every multiple of
// period, catching up if it falls behind. It goes on until task returns an
// error or panics, the future is canceled, or the loop shuts down.
func (l Loop) ScheduleAtFixedRate(delay, period time.Duration, task func() error) *Future[struct{}] {
	return l.repeat(delay, period, task, func(due time.Duration) time.Duration { return due })
}

// ScheduleWithFixedDelay is like [Loop.ScheduleAtFixedRate], but counts each
// period from the end of the run before.
func (l Loop) ScheduleWithFixedDelay(delay, period time.Duration, task func() error) *Future[struct{}] {
	return l.repeat(delay, period, task, func(time.Duration) time.Duration { return l.r.clock() })
}

func (l Loop) repeat(delay, period time.Duration, task func() error, from func(due time.Duration) time.Duration) *Future[struct{}] {
	f, t, due := newFuture[struct{}](), new(timer), later(l.r.clock(), delay)
	if period <= 0 {
		f.fail(errors.New("loop: a period must be above 0"))
		return f
	}
	t.fire = func() {
		if !f.claimed.Load() {
			l.r.enterTask()
			err := l.r.runForFuture(task)
			if err == nil {
				// Armed in the past, a task that lags would stay ahead of every other timer.
				due = later(from(due), period)
				l.r.timers.arm(t, max(due, l.r.now))
				return
			}
			f.fail(err)
		}
		l.r.unschedule(t)
	}
	return schedule(l, f, t, due)
}

// scheduledPerPending is generous, since these tasks wait by design.
const scheduledPerPending = 16

func schedule[T any](l Loop, f *Future[T], t *timer, when time.Duration) *Future[T] {
	r := l.r
	f.cleanUp = func() { r.tell(func() { r.unschedule(t) }) }
	// No rejection policy: one that ran this elsewhere would corrupt the timers.
	if err := l.TryExecute(func() {
		if len(r.scheduled)/scheduledPerPending >= r.group.config.MaxPendingTasks {
			f.fail(ErrFull)
			return
		}
		r.scheduled[t] = func() { f.fail(ErrCanceled) }
		r.timers.arm(t, when)
	}); err != nil {
		f.fail(err)
	}
	return f
}

func (l *reactor) unschedule(t *timer) {
	l.timers.disarm(t)
	delete(l.scheduled, t)
}

func (l *reactor) cancelScheduled() {
	for t, cancel := range l.scheduled {
		l.unschedule(t)
		cancel()
	}
}
