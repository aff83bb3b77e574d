//go:build linux || darwin || freebsd

package poll_test

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
)

// These tests state what the poller assumes of kqueue. On Linux they hold the
// double to it, and on macOS and FreeBSD the kernel.

type testQueue struct {
	kevent.Queue
	t *testing.T
}

func newQueue(t *testing.T) testQueue {
	q, err := openQueue()
	check(t, err)
	t.Cleanup(q.Close)
	return testQueue{q, t}
}

func change(s *socket, filter kevent.Filter, flags kevent.Flags) kevent.Event {
	return kevent.Event{Ident: s.fd, Filter: filter, Flags: flags}
}

// expect makes the changes, and returns the results, of which there must be n.
func (q testQueue) expect(n int, changes ...kevent.Event) []kevent.Event {
	q.t.Helper()
	results, timeout := make([]kevent.Event, 8), patience
	if n == 0 {
		timeout = time.Millisecond
	}
	got, err := q.Kevent(changes, results, timeout)
	for errors.Is(err, unix.EINTR) {
		got, err = q.Kevent(nil, results, timeout)
	}
	if err != nil || got != n {
		q.t.Fatalf("got %+v, %v; want %d results", results[:got], err, n)
	}
	return results[:n]
}

func TestKeventFiltersAreSeparate(t *testing.T) {
	q := newQueue(t)
	ours, peer := unixPair(t)
	peer.send("x")
	q.expect(2, change(ours, kevent.Read, kevent.Add), change(ours, kevent.Write, kevent.Add))
	if r := q.expect(1, change(ours, kevent.Read, kevent.Delete))[0]; r.Filter != kevent.Write || r.Ident != ours.fd {
		t.Fatalf("got %+v", r)
	}
}

func TestKeventReturnsRefusalsAlone(t *testing.T) {
	q := newQueue(t)
	ours, _ := unixPair(t)
	closed := kevent.Event{Ident: 1 << 20, Filter: kevent.Read, Flags: kevent.Add}
	results := q.expect(2, closed, change(ours, kevent.Read, kevent.Delete), change(ours, kevent.Write, kevent.Add))
	for i, errno := range []unix.Errno{unix.EBADF, unix.ENOENT} {
		if r := results[i]; r.Flags&kevent.Error == 0 || r.Data != int64(errno) {
			t.Errorf("got %+v, want %v", r, errno)
		}
	}
	q.expect(1)
}

func TestKeventStopsAtARefusalWithoutRoom(t *testing.T) {
	q := newQueue(t)
	ours, _ := unixPair(t)
	missing := change(ours, kevent.Read, kevent.Delete)
	changes := []kevent.Event{missing, missing, change(ours, kevent.Write, kevent.Add)}
	for room := range 2 {
		if _, err := q.Kevent(changes, make([]kevent.Event, room), 0); !errors.Is(err, unix.ENOENT) {
			t.Fatalf("with room for %d, got %v, want ENOENT", room, err)
		}
		q.expect(0)
	}
}

func TestKeventCloseDropsKnotes(t *testing.T) {
	q := newQueue(t)
	ours, peer := unixPair(t)
	fd, err := unix.Dup(ours.fd)
	adopt(t, fd, err) // the socket outlives the descriptor
	q.expect(0, change(ours, kevent.Read, kevent.Add|kevent.Clear))
	successor, newPeer := unixPair(t)
	ours.become(successor)
	peer.send("x")
	newPeer.send("x")
	q.expect(0)
	q.expect(1, change(ours, kevent.Read, kevent.Add))
	q.expect(1) // a new knote, without EV_CLEAR
}

func TestKeventEOFComesWithDataAndTheError(t *testing.T) {
	q := newQueue(t)
	ours, peer := tcpPair(t)
	peer.send("unread")
	if r := q.expect(1, change(ours, kevent.Read, kevent.Add|kevent.Clear))[0]; r.Flags&kevent.EOF != 0 {
		t.Fatalf("after data, got %+v", r)
	}
	peer.sendFIN()
	if r := q.expect(1)[0]; r.Flags&kevent.EOF == 0 || r.Fflags != 0 || r.Data != 6 {
		t.Fatalf("after a FIN, got %+v", r)
	}
	peer.reset()
	if r := q.expect(1)[0]; r.Flags&kevent.EOF == 0 || r.Fflags != uint32(unix.ECONNRESET) {
		t.Fatalf("after a reset, got %+v", r)
	}
	if ours.takeError() == 0 {
		t.Fatal("the filter took the socket's error")
	}
}

func TestKeventClearIsFixedByTheFirstAdd(t *testing.T) {
	q := newQueue(t)
	ours, peer := unixPair(t)
	peer.send("x")
	q.expect(1, change(ours, kevent.Read, kevent.Add|kevent.Clear))
	q.expect(0)
	q.expect(1, change(ours, kevent.Read, kevent.Add))
	q.expect(0)
	q.expect(1, change(ours, kevent.Read, kevent.Delete), change(ours, kevent.Read, kevent.Add))
	q.expect(1, change(ours, kevent.Read, kevent.Add|kevent.Clear))
	q.expect(1)
}

func TestKeventUserStaysTriggeredUnlessCleared(t *testing.T) {
	trigger := kevent.Event{Filter: kevent.User, Fflags: kevent.Trigger}
	for flags, again := range map[kevent.Flags]int{kevent.Add: 1, kevent.Add | kevent.Clear: 0} {
		q := newQueue(t)
		q.expect(0, kevent.Event{Filter: kevent.User, Flags: flags})
		q.expect(1, trigger, trigger)
		q.expect(again)
	}
}
