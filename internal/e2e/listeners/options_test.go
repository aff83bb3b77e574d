package listeners

import (
	"io"
	"net"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/e2e/listeners/stream"
	"github.com/loopgen/loopgen/internal/e2e/listeners/tuned"
	"github.com/loopgen/loopgen/internal/testkit"
)

type socket struct {
	t  *testing.T
	fd int
}

func findSocket(t *testing.T, local, remote net.Addr) socket {
	t.Helper()
	fds := sockets(local, remote)
	if len(fds) != 1 {
		t.Fatalf("found %d sockets from %v to %v", len(fds), local, remote)
	}
	return socket{t, fds[0]}
}

// serverEnd returns the server's end of a new connection.
func serverEnd(t *testing.T, addr net.Addr) socket {
	return findSocket(t, addr, served(t, addr).LocalAddr())
}

func (s socket) get(level, option int) int {
	s.t.Helper()
	value, err := unix.GetsockoptInt(s.fd, level, option)
	testkit.Must(s.t, err)
	return value
}

func (s socket) has(option int) bool { return s.get(unix.SOL_SOCKET, option) != 0 }

// linger returns -1 if it is off.
func (s socket) linger() int {
	l, err := unix.GetsockoptLinger(s.fd, unix.SOL_SOCKET, lingerSeconds)
	testkit.Must(s.t, err)
	if l.Onoff == 0 {
		return -1
	}
	return int(l.Linger)
}

func (s socket) expectTCP(noDelay bool, keepAlive, linger int) {
	s.t.Helper()
	equal(s.t, "TCP_NODELAY", s.get(unix.IPPROTO_TCP, unix.TCP_NODELAY) != 0, noDelay)
	equal(s.t, "SO_LINGER", s.linger(), linger)
	equal(s.t, "SO_KEEPALIVE", s.has(unix.SO_KEEPALIVE), keepAlive > 0)
	if keepAlive > 0 {
		equal(s.t, "TCP_KEEPIDLE", s.get(unix.IPPROTO_TCP, keepAliveIdle), keepAlive)
		equal(s.t, "TCP_KEEPINTVL", s.get(unix.IPPROTO_TCP, unix.TCP_KEEPINTVL), keepAlive)
	}
}

// expectTunedBuffers allows for Linux, which doubles a size, and BSD, which
// rounds it up to whole segments.
func (s socket) expectTunedBuffers() {
	s.t.Helper()
	for option, want := range map[int]int{unix.SO_RCVBUF: 24000, unix.SO_SNDBUF: 28000} {
		got := s.get(unix.SOL_SOCKET, option)
		if got < want || runtime.GOOS == "linux" && got != 2*want {
			s.t.Errorf("option %d is %d, after asking for %d", option, got, want)
		}
	}
}

func TestDefaultOptions(t *testing.T) {
	s := start(t, stream.New, stream.Config{Logger: quiet(t)})
	listener := findSocket(t, s.GatedAddr(), nil)
	equal(t, "SO_REUSEADDR", listener.has(unix.SO_REUSEADDR), true)
	equal(t, "SO_REUSEPORT", listener.has(unix.SO_REUSEPORT), false)
	accepted := serverEnd(t, s.GatedAddr())
	accepted.expectTCP(true, 15, -1)
	for _, fd := range []int{listener.fd, accepted.fd} {
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		testkit.Must(t, err)
		equal(t, "FD_CLOEXEC", flags&unix.FD_CLOEXEC != 0, true)
	}
}

func TestListenerOptions(t *testing.T) {
	s := start(t, tuned.New, tuned.Config{Logger: quiet(t)})
	equal(t, "SO_REUSEADDR", findSocket(t, s.StreamAddr(), nil).has(unix.SO_REUSEADDR), false)
	accepted := serverEnd(t, s.StreamAddr())
	accepted.expectTCP(false, 42, 3)
	accepted.expectTunedBuffers()
	serverEnd(t, s.AbruptAddr()).expectTCP(true, 0, 0)

	udp := findSocket(t, s.PacketsAddr(), nil)
	equal(t, "SO_REUSEADDR for UDP", udp.has(unix.SO_REUSEADDR), true)
	udp.expectTunedBuffers()
}

func TestZeroLingerResets(t *testing.T) {
	c := served(t, start(t, tuned.New, tuned.Config{Logger: quiet(t)}).AbruptAddr())
	c.Send("close\n")
	_, err := io.ReadAll(c)
	wantError(t, err, "reset")
}

func TestClientOptions(t *testing.T) {
	s := start(t, tuned.New, tuned.Config{Logger: quiet(t)})
	ln, h := listen(t, "tcp", "127.0.0.1:0"), newCaller()
	l := s.WorkerGroup().Loop(0)
	on(t, l, func() { s.CallerDialer().Dial(l, ln.Addr().String(), h) })
	opening := testkit.Receive(t, "OnOpen", h.Opened)
	dialed := findSocket(t, opening.Local, opening.Remote)
	dialed.expectTCP(false, 42, 3)
	dialed.expectTunedBuffers()
}
