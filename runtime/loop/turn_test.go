package loop_test

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestIORatioSharesATurn(t *testing.T) {
	const tasks = 640
	spy := newSpy(t)
	l := newLoop(t, loop.GroupConfig{})
	g := l.Group()
	want(t, "the default", g.IORatio(), 50)

	// turns counts those that 64 ms or more of tasks take, the first after some other work.
	turns := func(ratio int, work time.Duration) int {
		testkit.Must(t, g.SetIORatio(ratio))
		seen, done := map[int64]bool{}, make(chan struct{})
		loop.Schedule(l, 0, func() (int, error) {
			time.Sleep(work)
			for range tasks {
				_ = l.Execute(func() {
					for begin := time.Now(); time.Since(begin) < 100*time.Microsecond; {
						seen[spy.waits.Load()] = true
					}
				})
			}
			return 0, l.Execute(func() { close(done) })
		})
		testkit.Receive(t, "the tasks", done)
		return len(seen)
	}
	want(t, "turns when tasks get 99 times the work", turns(1, 100*time.Millisecond), 1)
	if got := turns(99, 100*time.Millisecond); got < 5 {
		t.Errorf("%d turns when tasks get a 99th of the work, want about 10", got)
	}
	want(t, "turns when tasks have no limit", turns(100, 0), 1)

	for _, bad := range []int{0, 101} {
		if g.SetIORatio(bad) == nil || g.IORatio() != 100 {
			t.Errorf("a ratio of %d was taken", bad)
		}
	}
}

func TestSpinNeverSleeps(t *testing.T) {
	spy := newSpy(t)
	l := newLoop(t, loop.GroupConfig{Spin: true})
	wantOutcome(t, loop.Schedule(l, time.Millisecond, one), nil)
	testkit.Eventually(t, "the loop to spin", func() bool { return spy.waits.Load() > 2000 })
	drain(t, l)
	want(t, "sleeps, wake-ups, pollers", [3]int64{spy.sleeps.Load(), spy.wakes.Load(), spy.opened.Load()}, [3]int64{0, 0, 1})
}

func TestIdleLoopsHoldUpNeitherGoroutinesNorTheGC(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		spy := newSpy(t)
		config.Threads = 8
		for l := range newGroup(t, config).Loops() {
			drain(t, l)
		}
		spy.awaitSleep(t, 8)
		before, collected := spy.waits.Load(), make(chan struct{})
		go func() {
			for range 5 {
				runtime.GC()
				time.Sleep(5 * time.Millisecond)
			}
			close(collected)
		}()
		testkit.Receive(t, "the collections", collected)
		if woken := spy.waits.Load() - before; woken > 3*8 {
			t.Errorf("8 idle loops woke %d times", woken)
		}
	})
}

func TestRebuildOnRequest(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		testkit.NoLeaks(t)
		spy := newSpy(t)
		config.Threads = 2
		g := newGroup(t, config)
		timer := loop.Schedule(g.Loop(0), 20*time.Millisecond, one)
		flood(t, g.Loop(1), 10)
		for range 10 {
			testkit.Must(t, g.RebuildPollers(patient(t)))
		}
		want(t, "pollers opened and closed", [2]int64{spy.opened.Load(), spy.closed.Load()}, [2]int64{22, 20})
		wantOutcome(t, timer, nil)

		spy.mostOpen.Store(22)
		wantError(t, g.RebuildPollers(patient(t)), errBoom)
		want(t, "pollers closed after a failure", spy.closed.Load(), 20)
		spy.awaitSleep(t, 1)
		drain(t, g.Loop(0))

		stop(t, g)
		wantError(t, g.RebuildPollers(patient(t)), loop.ErrClosed)
	})
}

func TestBadPollerIsReplaced(t *testing.T) {
	for reason, err := range map[string]error{"it keeps waking for nothing": nil, "boom": errBoom} {
		t.Run(reason, func(t *testing.T) {
			spy, log := newSpy(t), testkit.NewLog(t)
			spy.before = func(nth int64, timeout time.Duration) (time.Duration, error) {
				if nth == 1 {
					return 0, err
				}
				return timeout, nil
			}
			l := newLoop(t, loop.GroupConfig{Logger: log.Logger()})
			drain(t, l)
			spy.awaitSleep(t, 1)
			drain(t, l)
			want(t, "pollers opened and closed", [2]int64{spy.opened.Load(), spy.closed.Load()}, [2]int64{2, 1})
			log.Await(t, reason)
		})
	}
}

func TestLoopServesWhileItsPollerCannotBeReplaced(t *testing.T) {
	spy, log := newSpy(t), testkit.NewLog(t)
	spy.mostOpen.Store(1)
	spy.before = func(int64, time.Duration) (time.Duration, error) { return 0, errBoom }
	l := newLoop(t, loop.GroupConfig{Logger: log.Logger()})
	wantOutcome(t, loop.Schedule(l, time.Millisecond, one), nil)
	log.Await(t, "cannot rebuild the poller")
}

// Signals end waits like this, and an idle loop may see any number over the days.
func TestOccasionalEmptyWakeUpsAreNoSpin(t *testing.T) {
	spy, log := newSpy(t), testkit.NewLog(t)
	var empty atomic.Int32
	spy.before = func(_ int64, timeout time.Duration) (time.Duration, error) {
		switch n := empty.Add(1); {
		case n > 800:
			return timeout, nil
		case n == 400:
			time.Sleep(300 * time.Millisecond)
		}
		return 0, nil
	}
	drain(t, newLoop(t, loop.GroupConfig{Logger: log.Logger()}))
	spy.awaitSleep(t, 1)
	want(t, "rebuilds", strings.Count(log.String(), "rebuilding"), 0)
}

// The timers of an idle P run only if the scheduler is made to look at them.
// Without that, a sleep here can last for many seconds.
func TestBusyLoopHoldsUpNoGoTimer(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	flood(t, newLoop(t, loop.GroupConfig{}), 100)
	for range 500 {
		begin := time.Now()
		if time.Sleep(time.Millisecond); time.Since(begin) > time.Second {
			t.Fatalf("a sleep of 1ms took %v", time.Since(begin))
		}
	}
}
