package poll_test

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"
)

var (
	openQueue = kqueuetest.NewQueue
	subjects  = []subject{{"epoll", poll.OpenEpoll, false}, {"epoll-locked", poll.OpenEpoll, true}, {"kqueue-double", kqueuetest.Open, false}}
)

// pester ties the test to its thread, and signals that until the test ends.
func pester(t *testing.T) {
	runtime.LockOSThread()
	thread, stop, stopped := unix.Gettid(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(500 * time.Microsecond); ; {
			select {
			case <-stop:
				return
			case <-tick:
				_ = unix.Tgkill(os.Getpid(), thread, unix.SIGURG) // which Go handles, and ignores
			}
		}
	}()
	t.Cleanup(func() {
		close(stop)
		<-stopped
		runtime.UnlockOSThread()
	})
}

// A poller that began its timeout again after each signal would never finish.
func TestSignalsDoNotPostponeATimeout(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		pester(t)
		rescue := time.AfterFunc(patience, p.Wake)
		for deadline := time.Now().Add(10 * lull); time.Now().Before(deadline); {
			events, err := p.Wait(max(time.Until(deadline), 0))
			if err != nil || len(events) > 0 {
				t.Fatalf("Wait returned %v, %v", events, err)
			}
		}
		if !rescue.Stop() {
			t.Fatal("only a Wake ended the wait")
		}
	})
}

func TestDoubleIsInterruptedAfterMakingItsChanges(t *testing.T) {
	q := newQueue(t)
	ours, peer := unixPair(t)
	pester(t)
	if _, err := q.Kevent([]kevent.Event{change(ours, kevent.Read, kevent.Add)}, make([]kevent.Event, 1), patience); !errors.Is(err, unix.EINTR) {
		t.Fatalf("got %v, want EINTR", err)
	}
	peer.send("x")
	q.expect(1)
}

func TestDoubleRefusesALongTimeout(t *testing.T) {
	q := newQueue(t)
	ours, _ := unixPair(t)
	if _, err := q.Kevent([]kevent.Event{change(ours, kevent.Write, kevent.Add)}, make([]kevent.Event, 1), (1e8+1)*time.Second); !errors.Is(err, unix.EINVAL) {
		t.Fatalf("got %v, want EINVAL", err)
	}
}

// Counting the calls of Wait would miss a poller that spins inside one.
func TestHalfClosedSocketCostsNoCPU(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		used := func() time.Duration {
			var now unix.Timespec
			check(t, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
			return time.Duration(now.Nano())
		}
		ours, peer := tcpPair(t)
		peer.send("unread")
		peer.sendFIN()
		check(t, p.Add(ours.fd, 1, 0))
		p.Wake()
		before := used()
		for range 10 {
			expectQuiet(t, p)
		}
		if spent := used() - before; spent > 2*lull {
			t.Fatalf("used %v of CPU in %v", spent, 10*lull)
		}
	})
}
