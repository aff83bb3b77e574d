package listeners

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
	"github.com/loopgen/loopgen/runtime/loop"
)

// lookups has a value once a name has been looked up. The resolver never
// answers, and sends nothing anywhere.
var lookups = make(chan struct{}, 1)

func TestMain(m *testing.M) {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		select {
		case lookups <- struct{}{}:
		default:
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	os.Exit(kerneltest.RunOnEach(m.Run))
}

// start builds and starts a server, which must leave nothing behind.
func start[C any, S testkit.Server](t *testing.T, build func(C) (S, error), config C) S {
	t.Helper()
	testkit.NoLeaks(t)
	s, err := build(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

func quiet(t *testing.T) *slog.Logger { return testkit.NewLog(t).Logger() }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// ask sends a line to a Probe, and returns its answer.
func ask(c *testkit.Client, line string) string {
	c.Send(line + "\n")
	return c.Line()
}

// served returns a connection that has reached its handler.
func served(t *testing.T, addr net.Addr) *testkit.Client {
	t.Helper()
	c := testkit.Dial(t, addr)
	equal(t, "echo", ask(c, "hello"), "hello")
	return c
}

// placements connects n times, and lists the loop that served each.
func placements(t *testing.T, addr net.Addr, n int) (loops []string) {
	t.Helper()
	for range n {
		loops = append(loops, ask(testkit.Dial(t, addr), "loop"))
	}
	return loops
}

func distinct(values []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

// on runs f on l, and waits for it.
func on(t *testing.T, l loop.Loop, f func()) {
	t.Helper()
	done := make(chan struct{})
	testkit.Must(t, l.Execute(func() { f(); close(done) }))
	testkit.Receive(t, "a task", done)
}

// block keeps l from doing anything until release, or the end of the test.
func block(t *testing.T, l loop.Loop) (release func()) {
	t.Helper()
	entered, released := make(chan struct{}), make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	testkit.Must(t, l.Execute(func() { close(entered); <-released }))
	testkit.Receive(t, "the loop to block", entered)
	return release
}

// socketPath is short, unlike t.TempDir, since sockets allow about 100 bytes.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "sock") //nolint:usetesting // see above
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func listen(t *testing.T, network, address string) net.Listener {
	t.Helper()
	ln, err := net.Listen(network, address)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	return ln
}

func accept(t *testing.T, ln net.Listener) *testkit.Client {
	t.Helper()
	defer time.AfterFunc(testkit.Patience, func() { _ = ln.Close() }).Stop()
	conn, err := ln.Accept()
	testkit.Must(t, err)
	return testkit.NewClient(t, conn)
}

func needIPv6(t *testing.T) {
	ln, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skip("no IPv6: ", err)
	}
	_ = ln.Close()
}

// sockets finds the process's descriptors by their IPv4 addresses. A remote of nil
// finds those with no peer.
func sockets(local, remote net.Addr) (fds []int) {
	text := func(sa unix.Sockaddr, _ error) string {
		if in, ok := sa.(*unix.SockaddrInet4); ok {
			return netip.AddrPortFrom(netip.AddrFrom4(in.Addr), uint16(in.Port)).String()
		}
		return "<nil>"
	}
	kind := map[string]int{"tcp": unix.SOCK_STREAM, "udp": unix.SOCK_DGRAM}[local.Network()]
	for fd := range 1024 {
		if got, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); got == kind &&
			text(unix.Getsockname(fd)) == local.String() && text(unix.Getpeername(fd)) == fmt.Sprint(remote) {
			fds = append(fds, fd)
		}
	}
	return fds
}
