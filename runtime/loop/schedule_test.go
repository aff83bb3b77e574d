package loop_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestScheduledTasksAreNeverEarly(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		l, random := newLoop(t, config), rand.New(rand.NewPCG(1, 2))
		loop.Schedule(l, math.MaxInt64, neverRun(t))
		var futures []*loop.Future[time.Duration]
		for range 200 {
			delay, begin := time.Duration(random.IntN(30_000)-5000)*time.Microsecond, time.Now()
			futures = append(futures, loop.Schedule(l, delay, func() (time.Duration, error) { return delay - time.Since(begin), nil }))
			loop.Schedule(l, time.Hour+delay, neverRun(t)).Cancel()
		}
		for _, f := range futures {
			if early, err := f.Wait(patient(t)); err != nil || early > 0 {
				t.Fatalf("%v early, error %v", early, err)
			}
		}
	})
}

func TestEqualDelaysKeepTheirOrder(t *testing.T) {
	l := newLoop(t, loop.GroupConfig{})
	var order []int
	var last *loop.Future[int]
	for i := range 500 {
		last = loop.Schedule(l, time.Millisecond, func() (int, error) { order = append(order, i); return i, nil })
	}
	if wantOutcome(t, last, nil); len(order) != 500 || !slices.IsSorted(order) {
		t.Errorf("ran %v", order)
	}
}

func TestFixedRateCatchesUp(t *testing.T) {
	const period, missed = 10 * time.Millisecond, 5
	spy := newSpy(t)
	l, begin := newLoop(t, loop.GroupConfig{}), time.Now()
	var runs int
	var sleeps int64
	wantOutcome(t, l.ScheduleAtFixedRate(period, period, func() error {
		if runs++; time.Since(begin) < time.Duration(runs)*period {
			t.Errorf("run %d came after only %v", runs, time.Since(begin))
		}
		switch runs {
		case 1:
			time.Sleep(missed * period)
			sleeps = spy.sleeps.Load()
		case 1 + missed:
			sleeps = spy.sleeps.Load() - sleeps
		case 3 + missed:
			return errBoom
		}
		return nil
	}), errBoom)
	want(t, "sleeps while behind", sleeps, 0)
}

func TestFixedDelayCountsFromTheEnd(t *testing.T) {
	const period = 5 * time.Millisecond
	var runs int
	var ended time.Time
	wantOutcome(t, newLoop(t, loop.GroupConfig{}).ScheduleWithFixedDelay(0, period, func() error {
		if gap := time.Since(ended); gap < period {
			t.Errorf("a gap of %v", gap)
		}
		if runs++; runs == 4 {
			return errBoom
		}
		time.Sleep(2 * period)
		ended = time.Now()
		return nil
	}), errBoom)
}

func TestLaggingFixedRateDelaysNoOtherTimer(t *testing.T) {
	l := newLoop(t, loop.GroupConfig{})
	l.ScheduleAtFixedRate(0, time.Nanosecond, func() error { time.Sleep(time.Millisecond); return nil })
	wantOutcome(t, loop.Schedule(l, 10*time.Millisecond, one), nil)
}

func TestRepeatsEnd(t *testing.T) {
	for name, repeat := range map[string]func(loop.Loop, time.Duration, time.Duration, func() error) *loop.Future[struct{}]{
		"rate": loop.Loop.ScheduleAtFixedRate, "delay": loop.Loop.ScheduleWithFixedDelay,
	} {
		t.Run(name, func(t *testing.T) {
			l := newLoop(t, loop.GroupConfig{})
			var canceled *loop.Future[struct{}]
			var runs [2]int
			release := hold(t, l)
			canceled = repeat(l, 0, time.Microsecond, func() error {
				if runs[0]++; runs[0] == 3 {
					canceled.Cancel()
				}
				return nil
			})
			failed := repeat(l, 0, time.Microsecond, func() error { runs[1]++; return errBoom })
			release()
			wantOutcome(t, canceled, loop.ErrCanceled)
			wantOutcome(t, failed, errBoom)
			wantOutcome(t, loop.Schedule(l, 5*time.Millisecond, one), nil)
			want(t, "runs", runs, [2]int{3, 1})

			if _, err := repeat(l, 0, 0, nil).Wait(patient(t)); err == nil || err.Error() != "loop: a period must be above 0" {
				t.Errorf("a period of 0: got %v", err)
			}
		})
	}
}

func TestLoopLetsGoOfFinishedTasks(t *testing.T) {
	l := newLoop(t, loop.GroupConfig{})
	for name, post := range map[string]func(func() (int, error)){
		"submitted": func(task func() (int, error)) { loop.Submit(l, task) },
		"fired":     func(task func() (int, error)) { loop.Schedule(l, 0, task) },
		"canceled":  func(task func() (int, error)) { loop.Schedule(l, time.Hour, task).Cancel() },
	} {
		data := new([1024]byte)
		held := weak.Make(data)
		post(func() (int, error) { return int(data[0]), nil })
		testkit.Eventually(t, "a "+name+" task to be collected", func() bool { runtime.GC(); return held.Value() == nil })
	}
}

func TestScheduledTasksHaveALimit(t *testing.T) {
	l := newLoop(t, loop.GroupConfig{MaxPendingTasks: 2})
	schedule := func(delay time.Duration) *loop.Future[bool] {
		defer drain(t, l)
		return loop.Schedule(l, delay, func() (bool, error) { return true, nil })
	}
	var last *loop.Future[bool]
	for range 2 * 16 {
		last = schedule(time.Hour)
	}
	if _, err := schedule(0).Wait(patient(t)); !errors.Is(err, loop.ErrFull) {
		t.Errorf("one too many got %v, want ErrFull", err)
	}
	if !last.Cancel() {
		t.Error("the last within the limit was refused")
	}
	if ran, err := schedule(0).Wait(patient(t)); !ran {
		t.Errorf("in the place of a canceled task: %v", err)
	}
}
