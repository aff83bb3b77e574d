package poll

import (
	"os"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newEpoll(t *testing.T, locked bool) *epoll {
	p, err := OpenEpoll(locked)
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
	received := make(chan struct{}, 1)
	go func() {
		for b := make([]byte, 1); ; received <- struct{}{} {
			if _, err := r.Read(b); err != nil {
				return
			}
		}
	}()

	const rounds = 40
	prompt := 0
	for range rounds {
		_, err := w.WriteString("x")
		check(t, err)
		for range 2 { // the first may wake the loop ahead of the reader
			p.share.since, p.share.backOffEnd = time.Time{}, time.Time{}
			_, err := p.Wait(0)
			check(t, err)
		}
		prompt += len(received)
		<-received // so that a thread which the kernel holds up loses one round, not all
	}
	if prompt < rounds/2 {
		t.Fatalf("the reader kept up in %d of %d rounds", prompt, rounds)
	}
}

// The fake clock stands still during a system call, so there every block is short.
func TestShortBlockIsNoRest(t *testing.T) {
	p := newEpoll(t, true)
	synctest.Test(t, func(t *testing.T) {
		since := time.Now().Add(-yieldEvery / 2)
		p.share.since = since
		p.share.setBusy(true)
		p.block(time.Millisecond)
		if !p.share.since.Equal(since) || !p.share.busy {
			t.Fatal("a short block put off the next yield")
		}
	})
}

// sleep waits until p has slept. A Wait need not: a signal can cut it short, and
// on a slow machine its timeout can pass before it parks.
func sleep(t *testing.T, p *epoll) {
	t.Helper()
	testkit.Eventually(t, "the poller to sleep", func() bool {
		_, err := p.Wait(20 * yieldEvery)
		check(t, err)
		return !p.rested.IsZero()
	})
}

// passes reports whether Go's poller would see the gate as ready.
func passes(t *testing.T, g *gate) bool {
	n, err := unix.EpollWait(g.fd, make([]unix.EpollEvent, 1), 0)
	check(t, err)
	return n > 0
}

func TestGateHidesEventsOnlyWhileTheLoopRuns(t *testing.T) {
	p := newEpoll(t, false)
	p.share.backOffEnd = time.Now().Add(time.Hour)
	_, err := p.Wait(0) // it has never slept
	check(t, err)
	if p.Wake(); passes(t, &p.gate) {
		t.Fatal("an event for a running loop would wake an idle thread")
	}
	_, err = p.Wait(0)
	check(t, err)
	sleep(t, p)
	p.Wake()
	if !passes(t, &p.gate) {
		t.Fatal("the loop slept behind a shut gate")
	}
}

func TestLoopThatSleepsOrClosesIsNotBusy(t *testing.T) {
	for name, end := range map[string]func(Poller){
		"sleeps": func(p Poller) { sleep(t, p.(*epoll)) },
		"closes": Poller.Close,
	} {
		for _, locked := range []bool{false, true} {
			p, err := OpenEpoll(locked)
			check(t, err)
			before, share := busyLoops.Load(), &p.(*epoll).share
			share.backOffEnd = time.Now().Add(time.Hour)
			share.setBusy(true)
			if end(p); busyLoops.Load() != before {
				t.Errorf("a loop that %s counts as busy (locked: %v)", name, locked)
			}
			if name == "sleeps" {
				p.Close()
			}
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
