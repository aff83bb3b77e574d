package listeners

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/listeners/clients"
	"github.com/loopgen/loopgen/internal/e2e/listeners/handler"
	"github.com/loopgen/loopgen/internal/e2e/listeners/tuned"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func newCaller() *handler.Caller {
	return &handler.Caller{Opened: make(chan handler.Opening, 2), Numbers: make(chan int, 8), Closed: make(chan error, 2)}
}

func startClients(t *testing.T) *clients.Server {
	return start(t, clients.New, clients.Config{Logger: quiet(t)})
}

// dial dials on the last loop, and calls then before anything can have happened.
func dial(t *testing.T, s *clients.Server, addr string, then func(loop.Conn[int])) (h *handler.Caller, c loop.Conn[int]) {
	t.Helper()
	h, l := newCaller(), s.WorkerGroup().Loop(2)
	on(t, l, func() {
		c = s.PatientDialer().Dial(l, addr, h)
		equal(t, "callbacks inside Dial", len(h.Opened)+len(h.Closed), 0)
		then(c)
	})
	return h, c
}

func writeThree(c loop.Conn[int]) {
	for n := range 3 {
		_ = c.Write(n) // the tests look at what arrives
	}
}

// failure waits for the OnClose of a connection that never opened.
func failure(t *testing.T, h *handler.Caller) error {
	t.Helper()
	err := testkit.Receive(t, "OnClose", h.Closed)
	equal(t, "OnOpen calls", len(h.Opened), 0)
	return err
}

func TestClientTalksInItsOwnTypes(t *testing.T) {
	for name, open := range map[string]func(*testing.T) (net.Listener, string){
		"IPv4": func(t *testing.T) (net.Listener, string) {
			ln := listen(t, "tcp", "127.0.0.1:0")
			return ln, ln.Addr().String()
		},
		"IPv6": func(t *testing.T) (net.Listener, string) {
			needIPv6(t)
			ln := listen(t, "tcp", "[::1]:0")
			return ln, "tcp6://" + ln.Addr().String()
		},
		"name": func(t *testing.T) (net.Listener, string) {
			ln := listen(t, "tcp", "127.0.0.1:0")
			return ln, "tcp4://" + withHost(t, ln.Addr(), "localhost")
		},
		"Unix": func(t *testing.T) (net.Listener, string) {
			ln := listen(t, "unix", socketPath(t))
			return ln, "unix://" + ln.Addr().String()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startClients(t)
			ln, addr := open(t)
			h, _ := dial(t, s, addr, writeThree)
			peer := accept(t, ln)
			peer.Expect("0\n1\n2\n")
			opening := testkit.Receive(t, "OnOpen", h.Opened)
			equal(t, "loop", opening.Loop, s.WorkerGroup().Loop(2))
			equal(t, "addresses", handler.Describe(opening.Local, opening.Remote), handler.Describe(peer.RemoteAddr(), ln.Addr()))
			peer.Send("42\n")
			peer.CloseWrite()
			equal(t, "message", testkit.Receive(t, "a number", h.Numbers), 42)
			testkit.Must(t, testkit.Receive(t, "OnClose", h.Closed))
			equal(t, "an unused loop", s.WorkerGroup().Loop(0).State(), loop.NotStarted)
		})
	}
}

func TestUDPClient(t *testing.T) {
	server, _ := startDatagram(t)
	h, c := dial(t, startClients(t), "udp://"+server.LinesAddr().String(), writeThree)
	for n := range 3 {
		equal(t, "echo", testkit.Receive(t, "a number", h.Numbers), n)
	}
	on(t, c.Loop(), func() { c.Close(nil) })
	testkit.Must(t, testkit.Receive(t, "OnClose", h.Closed))
}

func TestCloseBeforeConnectingStillSends(t *testing.T) {
	for name, end := range map[string]func(loop.Conn[int]){
		"Close":      func(c loop.Conn[int]) { c.Close(nil) },
		"CloseWrite": func(c loop.Conn[int]) { _ = c.CloseWrite() },
	} {
		t.Run(name, func(t *testing.T) {
			s, ln := startClients(t), listen(t, "tcp", "127.0.0.1:0")
			h, _ := dial(t, s, ln.Addr().String(), func(c loop.Conn[int]) { writeThree(c); end(c) })
			peer := accept(t, ln)
			equal(t, "received", peer.Rest(), "0\n1\n2\n")
			peer.CloseWrite()
			testkit.Must(t, testkit.Receive(t, "OnClose", h.Closed))
		})
	}
}

func TestFailedDialOnlyCloses(t *testing.T) {
	s, gone := startClients(t), listen(t, "tcp", "127.0.0.1:0")
	testkit.Must(t, gone.Close())
	for addr, reason := range map[string]string{
		gone.Addr().String():      "connection refused",
		"unix://" + socketPath(t): "no such file",
		"127.0.0.1":               "missing port",
		"ftp://localhost:1":       "the scheme must be",
		"":                        "is empty",
	} {
		h, c := dial(t, s, addr, writeThree)
		wantError(t, failure(t, h), reason)
		on(t, c.Loop(), func() {
			equal(t, "Write", c.Write(1), loop.ErrClosed)
			equal(t, "RemoteAddr", c.RemoteAddr(), nil)
			equal(t, "connections", c.Loop().Connections(), 0)
			equal(t, "further closes", len(h.Closed), 0)
		})
	}
}

func TestLookupLeavesTheLoopFree(t *testing.T) {
	s, ln := startClients(t), listen(t, "tcp", "127.0.0.1:0")
	select {
	case <-lookups:
	default:
	}
	stuck, c := dial(t, s, "stuck.test.:1", writeThree)
	testkit.Receive(t, "the lookup", lookups)
	dial(t, s, ln.Addr().String(), writeThree)
	accept(t, ln).Expect("0\n1\n2\n")

	cause := errors.New("changed my mind")
	on(t, c.Loop(), func() { c.Abort(cause) })
	equal(t, "cause", failure(t, stuck), cause) // and the lookup's goroutines must end
}

func TestConnectTimeout(t *testing.T) {
	s, h := startClients(t), newCaller()
	l := s.WorkerGroup().Loop(0)
	on(t, l, func() { s.HastyDialer().Dial(l, "slow.test.:1", &handler.HastyCaller{Caller: h}) })
	err := failure(t, h)
	if timeout, ok := errors.AsType[net.Error](err); !ok || !timeout.Timeout() {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestShutdownClosesClients(t *testing.T) {
	s, ln := startClients(t), listen(t, "tcp", "127.0.0.1:0")
	h, _ := dial(t, s, ln.Addr().String(), writeThree)
	peer := accept(t, ln)
	testkit.Must(t, s.Shutdown(t.Context()))
	equal(t, "received", peer.Rest(), "0\n1\n2\n")
	testkit.Must(t, testkit.Receive(t, "OnClose", h.Closed))
}

func TestShutdownThatTimesOutEndsADial(t *testing.T) {
	testkit.NoLeaks(t)
	s, err := clients.New(clients.Config{Logger: quiet(t)})
	testkit.Must(t, err)
	testkit.Must(t, s.Start())
	stuck, _ := dial(t, s, "stuck.test.:1", writeThree)
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, "Shutdown", s.Shutdown(expired), context.Canceled)
	equal(t, "cause", failure(t, stuck), loop.ErrShutdown)
	testkit.Receive(t, "the server to stop", s.Done())
}

func TestDialOnAForeignLoopPanics(t *testing.T) {
	s := start(t, tuned.New, tuned.Config{Logger: quiet(t)})
	boss := s.BossGroup().Loop(0)
	on(t, boss, func() {
		defer func() { wantError(t, fmt.Errorf("%v", recover()), "not one of the server's worker loops") }()
		s.CallerDialer().Dial(boss, s.StreamAddr().String(), newCaller())
	})
}
