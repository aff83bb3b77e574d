package loop_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestStates(t *testing.T) {
	testkit.NoLeaks(t)
	l := newLoop(t, loop.GroupConfig{})
	g := l.Group()
	seen := []loop.State{g.State()}
	var watch func()
	watch = func() {
		state := g.State()
		if state != seen[len(seen)-1] {
			seen = append(seen, state)
		}
		g.Shutdown(0, 0) // from the loop, and again and again
		if err := l.Execute(watch); (err != nil) != (state == loop.ShutDown) {
			t.Errorf("%v: Execute returned %v", state, err)
		}
	}
	testkit.Must(t, l.Execute(watch))
	testkit.Must(t, g.Wait(patient(t)))
	want(t, "states", fmt.Sprint(append(seen, g.State())), "[not started running shutting down shut down terminated]")
	wantError(t, l.Execute(nothing), loop.ErrClosed)
	wantOutcome(t, loop.Submit(l, one), loop.ErrClosed)
	wantOutcome(t, loop.Schedule(l, 0, one), loop.ErrClosed)
}

func TestGroupTerminatesWithItsLastLoop(t *testing.T) {
	g := newGroup(t, loop.GroupConfig{Threads: 2})
	release := hold(t, g.Loop(1))
	g.Shutdown(0, time.Hour)
	testkit.Eventually(t, "the unused loop to end", func() bool { return g.Loop(0).State() == loop.Terminated })
	want(t, "the group", g.State(), loop.ShuttingDown)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	wantError(t, g.Wait(ctx), context.DeadlineExceeded)
	release()
	testkit.Must(t, g.Wait(patient(t)))
}

func TestEachTaskRestartsTheQuietPeriod(t *testing.T) {
	const quiet = 50 * time.Millisecond
	l := newLoop(t, loop.GroupConfig{})
	var last time.Time
	var slow func(more int)
	slow = func(more int) {
		time.Sleep(quiet / 2)
		if last = time.Now(); more > 0 {
			if err := l.Execute(func() { slow(more - 1) }); err != nil {
				t.Errorf("with %d tasks to come: %v", more, err)
			}
		}
	}
	testkit.Must(t, l.Execute(func() { l.Group().Shutdown(quiet, time.Hour); slow(4) }))
	testkit.Must(t, l.Group().Wait(patient(t)))
	if since := time.Since(last); since < quiet {
		t.Errorf("terminated %v after the last task", since)
	}
}

func TestTimeoutEndsALoopThatIsNeverQuiet(t *testing.T) {
	const timeout = 30 * time.Millisecond
	g := newGroup(t, loop.GroupConfig{Threads: 2})
	flood(t, g.Loop(0), 100)
	begin := time.Now()
	g.Shutdown(time.Hour, timeout)
	g.Shutdown(0, 0)
	if testkit.Must(t, g.Wait(patient(t))); time.Since(begin) < timeout {
		t.Errorf("terminated after %v", time.Since(begin))
	}
}

func TestShutdownCancelsScheduledTasks(t *testing.T) {
	l := newLoop(t, loop.GroupConfig{})
	once := loop.Schedule(l, time.Hour, neverRun(t))
	repeated := l.ScheduleAtFixedRate(0, time.Millisecond, func() error { return nil })
	release := hold(t, l)
	l.Group().Shutdown(0, time.Hour)
	late := loop.Schedule(l, time.Hour, neverRun(t))
	release()
	wantOutcome(t, once, loop.ErrCanceled)
	wantOutcome(t, repeated, loop.ErrCanceled)
	wantOutcome(t, late, loop.ErrCanceled)
}

func TestShutdownGetsPastAFullQueue(t *testing.T) {
	l, release := fullLoop(t, nil)
	l.Group().Shutdown(0, time.Hour)
	release()
	testkit.Must(t, l.Group().Wait(patient(t)))
	want(t, "pending tasks", l.PendingTasks(), 0)
}

func TestEveryAcceptedTaskRuns(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		testkit.NoLeaks(t)
		config.Threads = 2
		for round := range int64(30) {
			g := newGroup(t, config)
			var accepted, ran atomic.Int64
			var posting sync.WaitGroup
			for range 3 {
				posting.Go(func() {
					for range 1000 {
						if g.Next().Execute(func() { ran.Add(1) }) == nil && accepted.Add(1) > round*30 {
							g.Shutdown(0, 0)
						}
					}
				})
			}
			posting.Wait()
			testkit.Must(t, g.Wait(patient(t)))
			want(t, "tasks that ran", ran.Load(), accepted.Load())
		}
	})
}
