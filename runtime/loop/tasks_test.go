package loop_test

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestTasksKeepEachPostersOrder(t *testing.T) {
	const posters, each = 4, 5000
	l := newLoop(t, loop.GroupConfig{})
	var inOrder [posters]int
	var posting sync.WaitGroup
	for p := range posters {
		posting.Go(func() {
			for i := range each {
				if err := l.Execute(func() {
					if inOrder[p] == i {
						inOrder[p]++
					}
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	posting.Wait()
	drain(t, l)
	want(t, "tasks that ran in order", inOrder, [posters]int{each, each, each, each})
}

func TestTaskPostedOnTheLoopIsNotRunInline(t *testing.T) {
	l, ran := newLoop(t, loop.GroupConfig{}), false
	want(t, "ran inline", on(t, l, func() bool { return l.Execute(func() { ran = true }) != nil || ran }), false)
	want(t, "ran later", on(t, l, func() bool { return ran }), true)
}

func TestWakeUpsAreCoalesced(t *testing.T) {
	spy := newSpy(t)
	var gate sync.Mutex
	spy.after = func(int64) { gate.Lock(); defer gate.Unlock() }
	l := newLoop(t, loop.GroupConfig{})
	wakesFor1000 := func() int64 {
		before := spy.wakes.Load()
		for range 1000 {
			testkit.Must(t, l.Execute(nothing))
		}
		return spy.wakes.Load() - before
	}

	release := hold(t, l)
	want(t, "wake-ups of a busy loop", wakesFor1000(), 0)
	release()

	drain(t, l)
	spy.awaitSleep(t, 1)
	gate.Lock()
	defer gate.Unlock()
	spy.awaitSleep(t, 1)
	want(t, "wake-ups of a sleeping loop", wakesFor1000(), 1)
}

// No timer is armed, so a lost wake-up would leave the task waiting for good.
func TestPostJustAsTheLoopGoesToSleep(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		l := newLoop(t, config)
		var ran atomic.Int32
		deadline := time.Now().Add(testkit.Patience)
		for i, end := int32(0), time.Now().Add(200*time.Millisecond); time.Now().Before(end); i++ {
			testkit.Must(t, l.Execute(func() { ran.Add(1) }))
			for ran.Load() == i {
				if runtime.Gosched(); time.Now().After(deadline) {
					t.Fatalf("task %d never ran", i)
				}
			}
		}
	})
}

// Nobody wakes a loop that is awake, so it must look again before it sleeps.
func TestPostBetweenTheTasksAndTheLastLook(t *testing.T) {
	l, done := newLoop(t, loop.GroupConfig{}), make(chan struct{})
	var chain func(int)
	chain = func(left int) {
		if left == 0 {
			close(done)
		} else if err := l.Execute(func() { chain(left - 1) }); err != nil {
			t.Error(err)
		}
	}
	chain(100)
	testkit.Receive(t, "the last task", done)
}

func TestPostBetweenTheLastLookAndTheWait(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		var l loop.Loop
		ran := make(chan struct{})
		post := sync.OnceValue(func() error { return l.Execute(func() { close(ran) }) })
		newSpy(t).before = func(_ int64, timeout time.Duration) (time.Duration, error) {
			if timeout == 0 {
				return 0, nil
			}
			return timeout, post()
		}
		l = newLoop(t, config)
		drain(t, l)
		testkit.Receive(t, "the task", ran)
	})
}

// fullLoop returns a held loop with as many tasks as it takes.
func fullLoop(t *testing.T, reject loop.RejectPolicy) (l loop.Loop, release func()) {
	t.Helper()
	l = newLoop(t, loop.GroupConfig{MaxPendingTasks: 3, Reject: reject})
	release = hold(t, l)
	for range 3 {
		testkit.Must(t, l.Execute(nothing))
	}
	return l, release
}

func TestFullQueueFails(t *testing.T) {
	l, release := fullLoop(t, nil)
	wantError(t, l.Execute(func() { t.Error("a refused task ran") }), loop.ErrFull)
	wantOutcome(t, loop.Submit(l, one), loop.ErrFull)
	wantOutcome(t, loop.Schedule(l, 0, one), loop.ErrFull)
	want(t, "pending tasks", l.PendingTasks(), 3)
	release()
	testkit.Eventually(t, "an empty queue", func() bool { return l.PendingTasks() == 0 })
	drain(t, l)
}

func TestDefaultQueueLimit(t *testing.T) {
	l, accepted := newLoop(t, loop.GroupConfig{}), 0
	hold(t, l)
	for accepted <= 65536 && l.Execute(nothing) == nil {
		accepted++
	}
	want(t, "tasks accepted", accepted, 65536)
}

func TestBackOff(t *testing.T) {
	t.Run("gives up", func(t *testing.T) {
		l, _ := fullLoop(t, loop.BackOff(3, 5*time.Millisecond))
		begin := time.Now()
		if wantError(t, l.Execute(nothing), loop.ErrFull); time.Since(begin) < 15*time.Millisecond {
			t.Errorf("gave up after %v", time.Since(begin))
		}
	})
	t.Run("gets in", func(t *testing.T) {
		var release func()
		l, release := fullLoop(t, func(l loop.Loop, task func()) error {
			time.AfterFunc(5*time.Millisecond, release)
			return loop.BackOff(30_000, time.Millisecond)(l, task)
		})
		drain(t, l)
	})
	t.Run("never sleeps on a loop", func(t *testing.T) {
		full, _ := fullLoop(t, loop.BackOff(1, time.Hour))
		wantError(t, on(t, newLoop(t, loop.GroupConfig{}), func() error { return full.Execute(nothing) }), loop.ErrFull)
	})
}

func TestOwnRejectPolicy(t *testing.T) {
	var asked []loop.Loop
	l, release := fullLoop(t, func(l loop.Loop, task func()) error {
		asked = append(asked, l)
		task()
		return errBoom
	})
	ran := false
	wantError(t, l.Execute(func() { ran = true }), errBoom)
	want(t, "ran on the caller", ran, true)

	wantError(t, l.TryExecute(nothing), loop.ErrFull)
	wantOutcome(t, loop.Schedule(l, 0, one), loop.ErrFull)
	release()
	stop(t, l.Group())
	wantError(t, l.Execute(nothing), loop.ErrClosed)
	if len(asked) != 1 || asked[0] != l {
		t.Errorf("the policy was asked about %v, want once about the loop", asked)
	}
}

func explode() { panic(errBoom) }

func TestPanicLosesOnlyItsTask(t *testing.T) {
	value := func() (int, error) { explode(); return 0, nil }
	repeated := func() error { explode(); return nil }
	for name, post := range map[string]func(*testing.T, loop.Loop){
		"execute":  func(t *testing.T, l loop.Loop) { testkit.Must(t, l.Execute(explode)) },
		"submit":   func(t *testing.T, l loop.Loop) { wantOutcome(t, loop.Submit(l, value), errBoom) },
		"schedule": func(t *testing.T, l loop.Loop) { wantOutcome(t, loop.Schedule(l, 0, value), errBoom) },
		"repeat":   func(t *testing.T, l loop.Loop) { wantOutcome(t, l.ScheduleAtFixedRate(0, 1, repeated), errBoom) },
	} {
		t.Run(name, func(t *testing.T) {
			log := testkit.NewLog(t)
			l := newLoop(t, loop.GroupConfig{Logger: log.Logger()})
			post(t, l)
			drain(t, l)
			log.Await(t, "loop_test.explode")
			want(t, "panics logged", strings.Count(log.String(), "panic: boom"), 1)
		})
	}
}

func TestPanicsSpareTheirBatchAndTheLog(t *testing.T) {
	log, ran := testkit.NewLog(t), 0
	l := newLoop(t, loop.GroupConfig{Logger: log.Logger()})
	release := hold(t, l)
	for range 500 {
		testkit.Must(t, l.Execute(explode))
		testkit.Must(t, l.Execute(func() { ran++ }))
	}
	release()
	want(t, "tasks that ran", on(t, l, func() int { return ran }), 500)
	if lines := strings.Count(log.String(), "\n"); lines == 0 || lines > 310 {
		t.Errorf("%d lines logged", lines)
	}
}

func TestPanicInALoopsLastTasksIsLogged(t *testing.T) {
	log := testkit.NewLog(t)
	l := newLoop(t, loop.GroupConfig{Logger: log.Logger()})
	var submit func() (int, error)
	submit = func() (int, error) {
		if l.State() == loop.ShutDown {
			explode()
		}
		loop.Submit(l, submit)
		return one()
	}
	loop.Submit(l, submit)
	stop(t, l.Group())
	want(t, "panics logged", strings.Count(log.String(), "panic: boom"), 1)
}

func TestFloodOfTasksLeavesRoomForTheRest(t *testing.T) {
	for _, ratio := range []int{1, 50, 100} {
		spy := newSpy(t)
		l := newLoop(t, loop.GroupConfig{IORatio: ratio})
		flood(t, l, 1000)
		wantOutcome(t, loop.Schedule(l, time.Millisecond, one), nil)
		polled := spy.waits.Load()
		testkit.Eventually(t, "the loop to poll", func() bool { return spy.waits.Load() > polled+10 })
		stop(t, l.Group())
	}
}

func TestPostingDoesNotAllocate(t *testing.T) {
	l, done := newLoop(t, loop.GroupConfig{}), make(chan struct{})
	task := func() { done <- struct{}{} }
	want(t, "allocations", testing.AllocsPerRun(200, func() { _ = l.Execute(task); <-done }), 0)
}
