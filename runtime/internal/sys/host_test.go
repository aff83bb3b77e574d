package sys_test

import (
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
	"github.com/loopgen/loopgen/runtime/internal/sys/dialer"
)

var host sys.Host

// kernels are what the tests run on.
var kernels = map[string]func(*testing.T){"native": func(*testing.T) {}}

func eachKernel(t *testing.T, test func(*testing.T)) {
	for name, use := range kernels {
		t.Run(name, func(t *testing.T) {
			use(t)
			test(t)
		})
	}
}

func listen(t *testing.T, network, address string, o *sys.Options) sys.Endpoint {
	t.Helper()
	e, err := host.Listen(network, address, sys.ListenOptions{}, o)
	testkit.Must(t, err)
	t.Cleanup(func() { host.Close(e.FD, nil) })
	return e
}

func accept(t *testing.T, listener int, o *sys.Options) (fd int) {
	t.Helper()
	testkit.Eventually(t, "a client", func() bool {
		var errno syscall.Errno
		if fd, _, errno = host.Accept(listener, o); errno != 0 && errno != unix.EAGAIN {
			t.Fatal("accept: ", errno)
		}
		return errno == 0
	})
	t.Cleanup(func() { host.Close(fd, nil) })
	return fd
}

func option(t *testing.T, fd, option int) int {
	t.Helper()
	value, err := sys.Sockets.GetInt(fd, unix.SOL_SOCKET, option)
	testkit.Must(t, err)
	return value
}

func TestKeepAliveReachesConnectionsAndSparesTheListener(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		o := &sys.Options{TCP: true, KeepAlive: 15 * time.Second}
		own, lent := listen(t, "tcp", "127.0.0.1:0", o), listen(t, "tcp", "127.0.0.1:0", new(sys.Options))
		inherited, err := sys.Inherit(lent.FD, lent.Local, o)
		testkit.Must(t, err)
		defer host.Close(inherited.FD, nil)
		for _, e := range []sys.Endpoint{own, inherited} {
			testkit.Dial(t, e.Local)
			if option(t, accept(t, e.FD, o), unix.SO_KEEPALIVE) == 0 {
				t.Error("the connection has no keep-alive")
			}
		}
	})
}

func TestClientsWaitWhileDescriptorsAreOut(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		o := &sys.Options{TCP: true}
		e := listen(t, "tcp", "127.0.0.1:0", o)
		const clients = 3
		for range clients {
			testkit.Dial(t, e.Local)
		}
		free, err := unix.Dup(e.FD) // the lowest
		testkit.Must(t, err)
		testkit.Must(t, unix.Close(free))
		var limit unix.Rlimit
		testkit.Must(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
		lowered := limit
		setCount(&lowered.Cur, free)
		testkit.Must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &lowered))
		for range clients {
			if _, _, errno := host.Accept(e.FD, o); errno != unix.EMFILE {
				t.Errorf("got %v, want EMFILE", errno)
			}
		}
		testkit.Must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit))
		for range clients {
			accept(t, e.FD, o)
		}
	})
}

// setCount is for a field that is signed on FreeBSD only.
func setCount[T int64 | uint64](field *T, n int) { *field = T(n) }

func TestAConnectionIsNoListener(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		o := &sys.Options{TCP: true}
		e := listen(t, "tcp", "127.0.0.1:0", o)
		_, err := sys.Describe(e.FD)
		testkit.Must(t, err)
		testkit.Dial(t, e.Local)
		if _, err := sys.Describe(accept(t, e.FD, o)); err == nil || !strings.Contains(err.Error(), "not listening") {
			t.Errorf("got the error %v", err)
		}
	})
}

// fillBacklog connects to path until it takes no more.
func fillBacklog(t *testing.T, path string) {
	for range 16 {
		conn, err := net.Dial("unix", path)
		if err != nil {
			return
		}
		t.Cleanup(func() { _ = conn.Close() })
	}
	t.Fatal("the backlog does not fill")
}

func TestOnlyAStaleSocketFileIsReplaced(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		t.Chdir(t.TempDir()) // whose path is too long for a socket on macOS
		path, o := "s", new(sys.Options)
		busy, err := host.Listen("unix", path, sys.ListenOptions{Backlog: 1}, o)
		testkit.Must(t, err)
		before, err := os.Lstat(path)
		testkit.Must(t, err)
		fillBacklog(t, path)
		if _, err := host.Listen("unix", path, sys.ListenOptions{}, o); !errors.Is(err, unix.EADDRINUSE) {
			t.Errorf("got the error %v, want EADDRINUSE", err)
		}
		if after, _ := os.Lstat(path); !os.SameFile(before, after) {
			t.Error("a live server's file was replaced")
		}
		host.Close(busy.FD, nil)
		listen(t, "unix", path, o)
	})
}

func TestOversizedBuffersAreCapped(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		o := &sys.Options{TCP: true, ReceiveBuffer: 1 << 30, SendBuffer: 1 << 30}
		e := listen(t, "tcp", "127.0.0.1:0", o)
		dialed, err := dialer.Host{}.Dial(t.Context(), "tcp", e.Local.String(), o)
		testkit.Must(t, err)
		defer host.Close(dialed.FD, nil)
		o.TCP = false
		udp, err := dgram.Host{}.ListenPacket("udp", "127.0.0.1:0", sys.ListenOptions{}, o)
		testkit.Must(t, err)
		defer host.Close(udp.FD, nil)
		for _, fd := range []int{e.FD, dialed.FD, accept(t, e.FD, o), udp.FD} {
			for _, buffer := range []int{unix.SO_RCVBUF, unix.SO_SNDBUF} {
				if size := option(t, fd, buffer); size < 100<<10 {
					t.Errorf("option %d is only %d", buffer, size)
				}
			}
		}
	})
}

func TestDialSurvivesAnEarlyReset(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		o := &sys.Options{TCP: true, Linger: new(time.Second)}
		e := listen(t, "tcp", "127.0.0.1:0", new(sys.Options))
		calls := sys.Sockets
		defer func() { sys.Sockets = calls }()
		sys.Sockets.SetLinger = func(fd, level, option int, l *unix.Linger) error { // the first option after the connect
			sys.Sockets = calls
			testkit.Eventually(t, "the client", func() bool {
				peer, _, errno := host.Accept(e.FD, new(sys.Options))
				if errno == 0 {
					host.Reset(peer)
				}
				return errno == 0
			})
			testkit.Eventually(t, "the reset", func() bool {
				_, err := unix.Getpeername(fd)
				return err != nil
			})
			return calls.SetLinger(fd, level, option, l)
		}
		dialed, err := dialer.Host{}.Dial(t.Context(), "tcp", e.Local.String(), o)
		testkit.Must(t, err)
		defer host.Close(dialed.FD, nil)
		if _, errno := host.Read(dialed.FD, make([]byte, 1)); errno != unix.ECONNRESET {
			t.Errorf("the first read gives %v, want the reset", errno)
		}
	})
}
