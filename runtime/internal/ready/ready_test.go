package ready

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
)

type readyFunc func(context.Context) error

func (f readyFunc) Ready(ctx context.Context) error { return f(ctx) }

func expectUnready(t *testing.T, r *States, within time.Duration, want ...string) {
	t.Helper()
	began := time.Now()
	if got := r.Unready(); !slices.Equal(got, want) || time.Since(began) > within {
		t.Errorf("got %v after %v, want %v within %v", got, time.Since(began), want, within)
	}
}

func TestEachBadReadyFailsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, release := testkit.NewLog(t), make(chan struct{})
		var hangs atomic.Int32
		slow := readyFunc(func(context.Context) error { time.Sleep(700 * time.Millisecond); return nil })
		r := newStates([]Check{
			{"slow", slow}, {"slow too", slow},
			{"hangs", readyFunc(func(context.Context) error { hangs.Add(1); <-release; return nil })},
			{"fails", readyFunc(func(context.Context) error { return errors.New("down") })},
			{"panics", readyFunc(func(context.Context) error { panic("boom") })},
			{"exits", readyFunc(func(context.Context) error { runtime.Goexit(); return nil })},
		}, log.Logger())
		for range 20 {
			expectUnready(t, r, readyTimeout, "hangs", "fails", "panics", "exits")
			time.Sleep(time.Second)
		}
		if lines := strings.Count(log.String(), "state is not ready"); lines != 4 || hangs.Load() != 1 {
			t.Errorf("%d calls hang, and the log is\n%s", hangs.Load(), log)
		}
		close(release)
		time.Sleep(time.Second)
		expectUnready(t, r, readyTimeout, "fails", "panics", "exits")
		synctest.Wait()
		for _, want := range []string{`state=hangs error="no answer within 800ms"`, `again" state=hangs`, "boom", "stack="} {
			log.Await(t, want)
		}
	})
}

func TestAFloodOfProbesIsFourCallsASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		r := newStates([]Check{{"db", readyFunc(func(context.Context) error { calls.Add(1); return nil })}}, testkit.NewLog(t).Logger())
		var probers sync.WaitGroup
		for range 20 {
			probers.Go(func() {
				for range 100 {
					expectUnready(t, r, 0)
					time.Sleep(10 * time.Millisecond)
				}
			})
		}
		probers.Wait()
		if calls.Load() != 4 {
			t.Errorf("%d calls", calls.Load())
		}
	})
}

func TestAStopEndsTheCallsOfReady(t *testing.T) {
	for cleanup, want := range map[time.Duration]time.Duration{time.Millisecond: time.Millisecond, time.Hour: readyTimeout} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int32
			log := testkit.NewLog(t)
			r := newStates([]Check{{"db", readyFunc(func(ctx context.Context) error {
				calls.Add(1)
				<-ctx.Done()
				time.Sleep(cleanup)
				return ctx.Err()
			})}}, log.Logger())
			r.ask()
			began := time.Now()
			r.stop(t.Context())
			took := time.Since(began)
			time.Sleep(2 * time.Hour)
			expectUnready(t, r, 0, "db")
			if took != want || calls.Load() != 1 || log.String() != "" {
				t.Errorf("the stop took %v, with %d calls and the log %q", took, calls.Load(), log)
			}
		})
	}
}

func TestAPanicOfAnUnreadyStateIsLoggedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		log := testkit.NewLog(t)
		r := newStates([]Check{{"db", readyFunc(func(context.Context) error {
			if calls.Add(1) == 1 {
				return errors.New("down")
			}
			panic("boom")
		})}}, log.Logger())
		for range 90 {
			expectUnready(t, r, 0, "db")
			time.Sleep(time.Second)
		}
		if n := strings.Count(log.String(), "stack="); n != 2 {
			t.Errorf("%d panics are logged", n)
		}
	})
}
