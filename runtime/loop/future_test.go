package loop_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func one() (int, error) { return 1, nil }

func yields(n int, err error) func() (int, error) { return func() (int, error) { return n, err } }

func neverRun(t *testing.T) func() (int, error) {
	return func() (int, error) {
		t.Error("a canceled task ran")
		return 0, nil
	}
}

func TestFutureHoldsTheResult(t *testing.T) {
	l := newLoop(t, loop.GroupConfig{})
	release := hold(t, l)
	f := loop.Submit(l, yields(7, errBoom))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.Wait(ended)
	wantError(t, err, context.Canceled)

	release()
	testkit.Receive(t, "the result", f.Done())
	want(t, "canceled once done", f.Cancel(), false)
	n, err := f.Wait(ended)
	wantError(t, err, errBoom)
	want(t, "value", n, 7)
}

func TestFutureOfAPanic(t *testing.T) {
	_, err := loop.Submit(newLoop(t, loop.GroupConfig{}), func() (int, error) { panic(42) }).Wait(patient(t))
	if p, ok := errors.AsType[*loop.PanicError](err); !ok || p.Value != 42 || len(p.Stack) == 0 {
		t.Errorf("got %#v", err)
	}
}

func TestCancel(t *testing.T) {
	l := newLoop(t, loop.GroupConfig{})
	begun, finish := make(chan struct{}), make(chan struct{})
	running := loop.Submit(l, func() (int, error) { close(begun); <-finish; return 1, nil })
	queued := loop.Submit(l, neverRun(t))
	testkit.Receive(t, "the first task", begun)
	got := [3]bool{running.Cancel(), queued.Cancel(), queued.Cancel()}
	close(finish)
	want(t, "canceled: running, queued, again", got, [3]bool{false, true, false})
	wantOutcome(t, queued, loop.ErrCanceled)
	wantOutcome(t, running, nil)
}

func TestTaskEitherRunsOrIsCanceled(t *testing.T) {
	const tasks = 5000
	l, ran, canceled := newLoop(t, loop.GroupConfig{Spin: true}), 0, 0
	for range tasks {
		if loop.Submit(l, func() (int, error) { ran++; return 0, nil }).Cancel() {
			canceled++
		}
	}
	want(t, "run and canceled", on(t, l, func() int { return ran })+canceled, tasks)
}

func TestWaitingOnALoopIsRefused(t *testing.T) {
	l, ctx := newLoop(t, loop.GroupConfig{}), patient(t)
	var deep func(int) error
	deep = func(depth int) error {
		if depth > 0 {
			return deep(depth - 1)
		}
		return l.Group().Wait(ctx)
	}
	for name, wait := range map[string]func() error{
		"future":     func() error { _, err := loop.Submit(l, one).Wait(ctx); return err },
		"invoke all": func() error { _, err := loop.InvokeAll(ctx, l.Group(), neverRun(t)); return err },
		"invoke any": func() error { _, err := loop.InvokeAny(ctx, l.Group(), neverRun(t)); return err },
		"rebuild":    func() error { return l.Group().RebuildPollers(ctx) },
		"deep stack": func() error { return deep(200) },
	} {
		t.Run(name, func(t *testing.T) { wantError(t, on(t, l, wait), loop.ErrOnLoop) })
	}
	done := loop.Submit(l, one)
	want(t, "a result that is there", on(t, l, func() int { n, _ := done.Wait(ctx); return n }), 1)
}

func TestInvokeAll(t *testing.T) {
	g, ctx := newGroup(t, loop.GroupConfig{Threads: 2}), patient(t)
	second := make(chan struct{})
	got, err := loop.InvokeAll(ctx, g,
		func() (int, error) { // can end only if the next is on another loop
			select {
			case <-second:
			case <-ctx.Done():
			}
			return 1, ctx.Err()
		},
		func() (int, error) { close(second); return 2, nil },
		yields(0, errBoom), yields(4, nil), yields(0, io.EOF))
	if !slices.Equal(got, []int{1, 2, 0, 4, 0}) || !errors.Is(err, errBoom) || err.Error() != "boom\nEOF" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestInvokeAny(t *testing.T) {
	g := newGroup(t, loop.GroupConfig{Threads: 2})
	release := hold(t, g.Loop(0))
	n, err := loop.InvokeAny(patient(t), g, neverRun(t), yields(1, errBoom), neverRun(t), yields(2, nil))
	testkit.Must(t, err)
	want(t, "the first success", n, 2)
	release()

	_, err = loop.InvokeAny(patient(t), g, yields(1, errBoom), yields(2, io.EOF))
	wantError(t, err, errBoom)
	wantError(t, err, io.EOF)
	if _, err := loop.InvokeAny[int](patient(t), g); err == nil {
		t.Error("no task gave a result")
	}
}

func TestInvokeEndsWithItsContextOrGroup(t *testing.T) {
	for name, invoke := range map[string]func(context.Context, *loop.Group, ...func() (int, error)) error{
		"all": func(ctx context.Context, g *loop.Group, tasks ...func() (int, error)) error {
			_, err := loop.InvokeAll(ctx, g, tasks...)
			return err
		},
		"any": func(ctx context.Context, g *loop.Group, tasks ...func() (int, error)) error {
			_, err := loop.InvokeAny(ctx, g, tasks...)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t, loop.GroupConfig{Threads: 1})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			returned := make(chan struct{})
			err := invoke(ctx, g, func() (int, error) { cancel(); <-returned; return 0, nil }, neverRun(t), neverRun(t))
			close(returned)
			wantError(t, err, context.Canceled)
			want(t, "message", err.Error(), "context canceled")

			var ran atomic.Int32
			count := func() (int, error) { ran.Add(1); return 0, nil }
			wantError(t, invoke(ctx, g, slices.Repeat([]func() (int, error){count}, 10_000)...), context.Canceled)
			stop(t, g)
			want(t, "tasks run for a context that had ended", ran.Load(), 0)

			wantError(t, invoke(patient(t), g, one, one), loop.ErrClosed)
		})
	}
}
