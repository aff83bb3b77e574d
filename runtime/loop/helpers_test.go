package loop_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errBoom = errors.New("boom")

func nothing() {}

// newGroup returns a group that must terminate at the end of the test.
func newGroup(t *testing.T, config loop.GroupConfig) *loop.Group {
	t.Helper()
	if config.Logger == nil {
		config.Logger = testkit.NewLog(t).Logger()
	}
	g, err := loop.NewGroup(config)
	testkit.Must(t, err)
	t.Cleanup(func() { stop(t, g) })
	return g
}

func newLoop(t *testing.T, config loop.GroupConfig) loop.Loop {
	t.Helper()
	config.Threads = 1
	return newGroup(t, config).Loop(0)
}

// eachWayToWait runs test on a loop that parks and on one that blocks its thread.
func eachWayToWait(t *testing.T, test func(*testing.T, loop.GroupConfig)) {
	t.Run("parked", func(t *testing.T) { test(t, loop.GroupConfig{}) })
	t.Run("locked", func(t *testing.T) { test(t, loop.GroupConfig{OSThread: loop.OSThread{Lock: true}}) })
}

func stop(t *testing.T, g *loop.Group) {
	t.Helper()
	g.Shutdown(0, 0)
	testkit.Receive(t, "termination", g.Done())
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	t.Cleanup(cancel)
	return ctx
}

// on returns what f returns on l, after the tasks that are queued there.
func on[T any](t *testing.T, l loop.Loop, f func() T) T {
	t.Helper()
	value, err := loop.Submit(l, func() (T, error) { return f(), nil }).Wait(patient(t))
	testkit.Must(t, err)
	return value
}

// drain waits for the tasks that are queued on l.
func drain(t *testing.T, l loop.Loop) {
	t.Helper()
	on(t, l, func() bool { return true })
}

// hold keeps l inside a task until release, or the end of the test.
func hold(t *testing.T, l loop.Loop) (release func()) {
	t.Helper()
	held, released := make(chan struct{}), make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	testkit.Must(t, l.Execute(func() { close(held); <-released }))
	testkit.Receive(t, "the loop to be held", held)
	return release
}

// flood keeps n tasks going on l, each posting itself again, until l shuts down.
func flood(t *testing.T, l loop.Loop, n int) {
	t.Helper()
	var again func()
	again = func() { _ = l.Execute(again) }
	for range n {
		testkit.Must(t, l.Execute(again))
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func wantOutcome[T any](t *testing.T, f *loop.Future[T], want error) {
	t.Helper()
	_, err := f.Wait(patient(t))
	wantError(t, err, want)
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// A spy counts what loops ask of their real pollers, and can make those misbehave.
type spy struct {
	opened, closed, waits, sleeps, wakes atomic.Int64

	asleep   atomic.Int64 // pollers in a wait that may sleep
	mostOpen atomic.Int64 // Open fails after this many; 0 for never

	// If set before the group is made, these run around each Wait of the nth poller.
	before func(nth int64, timeout time.Duration) (time.Duration, error)
	after  func(nth int64)
}

// newSpy watches the groups that are made after it.
func newSpy(t *testing.T) *spy {
	s, open := new(spy), sys.OpenPoller
	t.Cleanup(func() { sys.OpenPoller = open })
	sys.OpenPoller = func(locked bool) (poll.Poller, error) {
		if most := s.mostOpen.Load(); most > 0 && s.opened.Load() >= most {
			return nil, errBoom
		}
		p, err := open(locked)
		if err != nil {
			return nil, err
		}
		return &spiedPoller{p, s, s.opened.Add(1)}, nil
	}
	return s
}

func (s *spy) awaitSleep(t *testing.T, loops int64) {
	t.Helper()
	testkit.Eventually(t, "the loops to sleep", func() bool { return s.asleep.Load() == loops })
}

type spiedPoller struct {
	poll.Poller
	spy *spy
	nth int64
}

func (p *spiedPoller) Wait(timeout time.Duration) (events []poll.Event, err error) {
	p.spy.waits.Add(1)
	if p.spy.before != nil {
		if timeout, err = p.spy.before(p.nth, timeout); err != nil {
			return nil, err
		}
	}
	if timeout != 0 {
		p.spy.sleeps.Add(1)
		p.spy.asleep.Add(1)
		defer p.spy.asleep.Add(-1)
	}
	events, err = p.Poller.Wait(timeout)
	if p.spy.after != nil {
		p.spy.after(p.nth)
	}
	return events, err
}

func (p *spiedPoller) Wake()  { p.spy.wakes.Add(1); p.Poller.Wake() }
func (p *spiedPoller) Close() { p.spy.closed.Add(1); p.Poller.Close() }

func isDone(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
