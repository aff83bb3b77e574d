package poll

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newEpoll(t *testing.T, locked bool) *epoll {
	p, err := open(locked)
	check(t, err)
	t.Cleanup(p.Close)
	return p.(*epoll)
}

// Gosched would not do this: Go looks at its own poller only when a P is idle.
func TestYieldRunsGoroutinesThatWaitForIO(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p := newEpoll(t, false)
	r, w, err := os.Pipe()
	check(t, err)
	defer func() { _, _ = w.Close(), r.Close() }()
	var received atomic.Int32
	go func() {
		for b := make([]byte, 1); ; received.Add(1) {
			if _, err := r.Read(b); err != nil {
				return
			}
		}
	}()

	const rounds = 40
	prompt := 0
	for round := range int32(rounds) {
		_, err := w.WriteString("x")
		check(t, err)
		for range 2 { // the first may wake the loop ahead of the reader
			p.rested = time.Time{}
			_, err := p.Wait(0)
			check(t, err)
		}
		if received.Load() > round {
			prompt++
		}
	}
	if prompt < rounds/2 {
		t.Fatalf("the reader kept up in %d of %d rounds", prompt, rounds)
	}
}

func TestShortBlockIsNoRest(t *testing.T) {
	p := newEpoll(t, true)
	timer, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	check(t, err)
	defer func() { _ = unix.Close(timer) }()
	check(t, p.Add(timer, 1, Readable))
	for range 50 {
		check(t, unix.TimerfdSettime(timer, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(100_000)}, nil))
		rested, start := p.rested, time.Now()
		p.block(Forever)
		if took := time.Since(start); took < yieldEvery && !p.rested.Equal(rested) {
			t.Fatalf("a block of %v put off the next yield", took)
		}
	}
}

func TestSteadyTrafficLeavesTheDeadlineAlone(t *testing.T) {
	p := newEpoll(t, false)
	deadlineAfter := func(timeout time.Duration) time.Time {
		p.Wake()
		p.park(timeout)
		check(t, p.err)
		return p.deadline
	}
	first := deadlineAfter(time.Hour)
	if later := deadlineAfter(2 * time.Hour); !later.Equal(first) {
		t.Errorf("a later timeout moved the deadline by %v", later.Sub(first))
	}
	if sooner := deadlineAfter(time.Minute); !sooner.Before(first) {
		t.Error("a sooner timeout did not move the deadline")
	}
}

func TestExpiredDeadlineCostsOneTurn(t *testing.T) {
	p := newEpoll(t, false)
	p.setDeadline(time.Now().Add(-time.Second))
	p.Wake()
	if p.park(Forever); p.n != 1 || p.err != nil || !p.deadline.IsZero() {
		t.Fatalf("%d events, error %v, deadline %v", p.n, p.err, p.deadline)
	}
}
