//go:build linux || darwin || freebsd

package poll_test

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

const (
	// patience bounds a wait for something that must happen.
	patience = 20 * time.Second
	// lull is how long a test looks for something that must not.
	lull = 20 * time.Millisecond
	// maxEarly is how often a Wait may return for nothing in one lull. A slow
	// machine makes fewer calls, and a poller that spins makes thousands.
	maxEarly = 25
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A socket is non-blocking, and is closed with its test at the latest.
type socket struct {
	t  *testing.T
	fd int
}

func adopt(t *testing.T, fd int, err error) *socket {
	t.Helper()
	check(t, err)
	s := &socket{t, fd}
	t.Cleanup(s.close)
	check(t, unix.SetNonblock(fd, true))
	return s
}

func (s *socket) close() {
	if s.fd >= 0 {
		check(s.t, unix.Close(s.fd))
		s.fd = -1
	}
}

func bound(t *testing.T, kind int) *socket {
	fd, err := unix.Socket(unix.AF_INET, kind, 0)
	s := adopt(t, fd, err)
	check(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	return s
}

func listen(t *testing.T) *socket {
	s := bound(t, unix.SOCK_STREAM)
	check(t, unix.Listen(s.fd, 16))
	return s
}

func (s *socket) dial(kind int) *socket {
	addr, err := unix.Getsockname(s.fd)
	check(s.t, err)
	client := bound(s.t, kind)
	if err := unix.Connect(client.fd, addr); !errors.Is(err, unix.EINPROGRESS) {
		check(s.t, err)
	}
	client.await(unix.POLLOUT)
	return client
}

func tcpPair(t *testing.T) (ours, peer *socket) {
	listener := listen(t)
	defer listener.close()
	peer = listener.dial(unix.SOCK_STREAM)
	listener.await(unix.POLLIN)
	fd, _, err := unix.Accept(listener.fd)
	return adopt(t, fd, err), peer
}

// unixPair is for tests that need a write to have arrived when it returns.
func unixPair(t *testing.T) (ours, peer *socket) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	return adopt(t, fds[0], err), adopt(t, fds[1], err)
}

func (s *socket) await(events int16) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: events}}, 100); n > 0 {
			return
		}
	}
	s.t.Fatalf("the socket never got poll events %#x", events)
}

func (s *socket) send(text string) {
	_, err := unix.Write(s.fd, []byte(text))
	check(s.t, err)
}

// fill writes until the kernel takes no more.
func (s *socket) fill() {
	var err error
	for chunk := make([]byte, 4096); err == nil; {
		_, err = unix.Write(s.fd, chunk)
	}
	if !errors.Is(err, unix.EAGAIN) {
		s.t.Fatal(err)
	}
}

// drain returns all that has arrived.
func (s *socket) drain() (text string) {
	for chunk := make([]byte, 1<<16); ; {
		n, _ := unix.Read(s.fd, chunk)
		if n <= 0 {
			return text
		}
		text += string(chunk[:n])
	}
}

func (s *socket) sendFIN() { check(s.t, unix.Shutdown(s.fd, unix.SHUT_WR)) }

func (s *socket) reset() {
	check(s.t, unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}))
	s.close()
}

func (s *socket) takeError() unix.Errno {
	errno, err := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR)
	check(s.t, err)
	return unix.Errno(errno)
}

// become closes s, and gives its number to other's socket.
func (s *socket) become(other *socket) { check(s.t, unix.Dup2(other.fd, s.fd)) }

// next returns the next events.
func next(t *testing.T, p poll.Poller) []poll.Event {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		events, err := p.Wait(max(time.Until(deadline), 0))
		check(t, err)
		if len(events) > 0 {
			return events
		}
	}
	t.Fatal("no event came")
	return nil
}

func expect(t *testing.T, p poll.Poller, token int32, ready poll.Ready) {
	t.Helper()
	if got, want := next(t, p), (poll.Event{Token: token, Ready: ready}); len(got) != 1 || got[0] != want {
		t.Fatalf("got events %v, want only %v", got, want)
	}
}

// awaitEvent passes over the events that come before the one wanted.
func awaitEvent(t *testing.T, p poll.Poller, token int32, ready poll.Ready) {
	t.Helper()
	want := poll.Event{Token: token, Ready: ready}
	for deadline := time.Now().Add(patience); next(t, p)[0] != want; {
		if time.Now().After(deadline) {
			t.Fatalf("event %v never came", want)
		}
	}
}

// listenOut returns the events of one lull, and fails if the poller spins.
func listenOut(t *testing.T, p poll.Poller) (all []poll.Event) {
	t.Helper()
	for calls, deadline := 0, time.Now().Add(lull); calls == 0 || time.Now().Before(deadline); calls++ {
		events, err := p.Wait(max(time.Until(deadline), 0))
		check(t, err)
		if all = append(all, events...); calls > maxEarly {
			t.Fatalf("the poller does not sleep; its events: %v", all)
		}
	}
	return all
}

func expectQuiet(t *testing.T, p poll.Poller) {
	t.Helper()
	if events := listenOut(t, p); len(events) > 0 {
		t.Fatalf("got events %v, want none", events)
	}
}
