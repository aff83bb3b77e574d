package loop

import (
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// Schedule runs task on l once, after delay. A shutdown cancels it.
//
// A loop holds at most 16 times MaxPendingTasks scheduled tasks, those that
// repeat included. The future of one more fails with [ErrFull].
func Schedule[T any](l Loop, delay time.Duration, task func() (T, error)) *Future[T] {
	f, t, r := newFuture[T](), new(executor.Timer), opaque.Open(l)
	t.Fire = func() {
		r.Unschedule(t)
		r.EnterTask()
		f.run(r, task)
	}
	return schedule(r, f, t, executor.Later(r.Clock(), delay))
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
	return l.repeat(delay, period, task, func(time.Duration) time.Duration { return opaque.Open(l).Clock() })
}

func (l Loop) repeat(delay, period time.Duration, task func() error, from func(due time.Duration) time.Duration) *Future[struct{}] {
	f, t, r := newFuture[struct{}](), new(executor.Timer), opaque.Open(l)
	due := executor.Later(r.Clock(), delay)
	if period <= 0 {
		f.fail(errors.New("loop: a period must be above 0"))
		return f
	}
	t.Fire = func() {
		if !f.claimed.Load() {
			r.EnterTask()
			err := runForFuture(r, task)
			if err == nil {
				// Armed in the past, a task that lags would stay ahead of every other timer.
				due = executor.Later(from(due), period)
				r.Timers.Arm(t, max(due, r.Now))
				return
			}
			f.fail(err)
		}
		r.Unschedule(t)
	}
	return schedule(r, f, t, due)
}

func schedule[T any](l *executor.Loop, f *Future[T], t *executor.Timer, when time.Duration) *Future[T] {
	f.cleanUp = func() { l.Tell(func() { l.Unschedule(t) }) }
	// No rejection policy: one that ran this elsewhere would corrupt the timers.
	if err := l.TryExecute(func() {
		if err := l.Schedule(t, when, func() { f.fail(ErrCanceled) }); err != nil {
			f.fail(err)
		}
	}); err != nil {
		f.fail(err)
	}
	return f
}
