//go:build linux || darwin || freebsd

package poll_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueue"
)

// A spy counts what reaches a queue, and can make it fail.
type spy struct {
	kevent.Queue
	calls, changes int
	refuse         func(kevent.Event) bool // with ENOMEM
	fail           error                   // of a whole call, before any change
}

func (s *spy) Kevent(changes, results []kevent.Event, timeout time.Duration) (n int, err error) {
	s.calls++
	s.changes += len(changes)
	if s.fail != nil {
		return 0, s.fail
	}
	if s.refuse == nil || !slices.ContainsFunc(changes, s.refuse) {
		return s.Queue.Kevent(changes, results, timeout)
	}
	for _, c := range changes {
		err = unix.ENOMEM
		if !s.refuse(c) {
			_, err = s.Queue.Kevent([]kevent.Event{c}, nil, 0)
		}
		if errno, refused := errors.AsType[unix.Errno](err); refused {
			results[n] = kevent.Event{Ident: c.Ident, Filter: c.Filter, Flags: kevent.Error, Data: int64(errno)}
			n++
		}
	}
	return n, nil
}

func spiedPoller(t *testing.T) (poll.Poller, *spy) {
	s := &spy{Queue: newQueue(t)}
	p, err := kqueue.New(s)
	check(t, err)
	s.calls, s.changes = 0, 0
	return p, s
}

func TestKqueueSendsNetChangesWithTheWait(t *testing.T) {
	p, spy := spiedPoller(t)
	ours, _ := unixPair(t)
	check(t, errors.Join(p.Add(ours.fd, 1, poll.Readable), p.Modify(ours.fd, 1, 0), p.Modify(ours.fd, 1, poll.Writable)))
	for fd := ours.fd + 1; fd < 5000; fd++ {
		check(t, p.Add(fd, 2, both))
		p.Forget(fd)
	}
	expect(t, p, 1, poll.Writable)
	if spy.calls != 1 || spy.changes != 1 {
		t.Fatalf("%d calls with %d changes, want one of each", spy.calls, spy.changes)
	}
}

func TestKqueueSendsEveryChangeBeforeItSleeps(t *testing.T) {
	p, _ := spiedPoller(t)
	for range 1100 {
		idle, _ := unixPair(t)
		check(t, p.Add(idle.fd, 1, poll.Readable))
	}
	last, _ := unixPair(t)
	check(t, p.Add(last.fd, 2, poll.Writable))
	start := time.Now()
	expect(t, p, 2, poll.Writable)
	if time.Since(start) >= patience {
		t.Fatal("it slept with changes left")
	}
}

func TestKqueuePollsARefusedSocketUntilItIsTaken(t *testing.T) {
	for name, filter := range map[string]kevent.Filter{"read": kevent.Read, "write": kevent.Write} {
		t.Run(name, func(t *testing.T) {
			p, spy := spiedPoller(t)
			spy.refuse = func(c kevent.Event) bool { return c.Filter == filter && c.Flags&kevent.Add != 0 }
			ours, peer := unixPair(t)
			ours.fill()
			check(t, p.Add(ours.fd, 1, both))
			start := time.Now()
			for range 4 {
				expect(t, p, 1, both|poll.Failed)
				check(t, p.Modify(ours.fd, 1, both))
			}
			if took := time.Since(start); took < 30*time.Millisecond || took >= patience {
				t.Fatalf("three retries took %v", took)
			}

			spy.refuse = nil
			check(t, p.Modify(ours.fd, 1, poll.Readable))
			peer.drain()
			expectQuiet(t, p)
			peer.send("x")
			expect(t, p, 1, poll.Readable)
			expect(t, p, 1, poll.Readable)
		})
	}
}

func TestKqueueTakesNoRefusalForAHangup(t *testing.T) {
	p, spy := spiedPoller(t)
	spy.refuse = func(c kevent.Event) bool { return c.Flags&kevent.Add != 0 }
	ours, peer := unixPair(t)
	check(t, p.Add(ours.fd, 1, poll.Hangup))
	expect(t, p, 1, poll.Failed)
	spy.refuse = nil
	peer.sendFIN()
	expect(t, p, 1, poll.Hangup)
}

func TestKqueueReportsEachOfThousandsOfRefusals(t *testing.T) {
	p, _ := spiedPoller(t)
	const first, count = 50000, 3000 // none is open
	for fd := first; fd < first+count; fd++ {
		check(t, p.Add(fd, int32(fd), both))
	}
	for left := count; left > 0; {
		for _, e := range next(t, p) {
			if e.Ready&poll.Failed == 0 {
				t.Fatalf("got %v", e)
			}
			p.Forget(int(e.Token))
			left--
		}
	}
	expectQuiet(t, p)
}

func TestKqueueKeepsTheChangesOfAFailedCall(t *testing.T) {
	p, spy := spiedPoller(t)
	ours, _ := unixPair(t)
	check(t, p.Add(ours.fd, 1, poll.Writable))
	spy.fail = unix.EFAULT
	if _, err := p.Wait(0); !errors.Is(err, unix.EFAULT) {
		t.Fatalf("got %v, want EFAULT", err)
	}
	spy.fail = nil
	expect(t, p, 1, poll.Writable)
}

// A socket with SO_LINGER is closed by another goroutine, a little later.
func TestKqueueIgnoresAForgottenSocketThatIsStillOpen(t *testing.T) {
	p, _ := spiedPoller(t)
	ours, peer := tcpPair(t)
	check(t, p.Add(ours.fd, 1, poll.Readable))
	peer.reset()
	expect(t, p, 1, poll.Readable|poll.Hangup|poll.Failed)
	p.Forget(ours.fd)
	expectQuiet(t, p)
}
