package main

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/generated/proxy"
	"github.com/loopgen/loopgen/internal/testkit"
)

// A rig is a proxy and the server behind it.
type rig struct {
	t        *testing.T
	upstream *net.TCPListener
}

func newRig(t *testing.T) rig {
	ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	testkit.Must(t, ln.SetDeadline(time.Now().Add(2*testkit.Patience)))
	return rig{t, ln}
}

func (r rig) start() (*proxy.Server, *testkit.Log) {
	testkit.NoLeaks(r.t)
	log := testkit.NewLog(r.t)
	s, err := proxy.New(proxy.Config{Addr: "127.0.0.1:0", Upstream: r.upstream.Addr().String(), Logger: log.Logger()})
	testkit.Must(r.t, err)
	testkit.Start(r.t, s)
	return s, log
}

// tunnel returns both ends of a connection through the proxy at addr.
func (r rig) tunnel(addr net.Addr) (client, server *testkit.Client) {
	client = testkit.Dial(r.t, addr)
	conn, err := r.upstream.Accept()
	testkit.Must(r.t, err)
	return client, testkit.NewClient(r.t, conn)
}

// eachWay runs test from the client to the server, and then the other way.
func eachWay(t *testing.T, start func(rig) net.Addr, test func(t *testing.T, from, to *testkit.Client)) {
	for _, way := range []string{"upload", "download"} {
		t.Run(way, func(t *testing.T) {
			r := newRig(t)
			from, to := r.tunnel(start(r))
			if way == "download" {
				from, to = to, from
			}
			test(t, from, to)
		})
	}
}

func inProcess(r rig) net.Addr {
	s, _ := r.start()
	return s.Addr()
}

func TestHalfClose(t *testing.T) {
	eachWay(t, inProcess, func(t *testing.T, from, to *testkit.Client) {
		from.Send("request")
		from.CloseWrite()
		if got := to.Rest(); got != "request" {
			t.Fatalf("got %q", got)
		}
		reply := strings.Repeat("reply", 1<<20)
		go func() {
			_, _ = io.WriteString(to, reply) // a failure shows as a short reply
			_ = to.Close()
		}()
		if got := from.Rest(); got != reply {
			t.Fatalf("got %d bytes of %d", len(got), len(reply))
		}
	})
}

func expectReset(t *testing.T, c *testkit.Client) {
	t.Helper()
	if _, err := io.ReadAll(c); !errors.Is(err, syscall.ECONNRESET) {
		t.Fatalf("got %v, want a reset", err)
	}
}

func TestResetIsForwarded(t *testing.T) {
	eachWay(t, inProcess, func(t *testing.T, from, to *testkit.Client) {
		from.Send("part")
		to.Expect("part")
		from.Reset()
		expectReset(t, to)
	})
}

func TestUpstreamIsDown(t *testing.T) {
	r := newRig(t)
	s, log := r.start()
	testkit.Must(t, r.upstream.Close())
	conn, err := net.Dial("tcp", s.Addr().String())
	if !errors.Is(err, syscall.ECONNRESET) { // the reset can overtake the dial
		testkit.Must(t, err)
		expectReset(t, testkit.NewClient(t, conn))
	}
	log.Await(t, "upstream not reached")
}

func TestShutdownLetsATunnelFinish(t *testing.T) {
	r := newRig(t)
	s, _ := r.start()
	client, server := r.tunnel(s.Addr())
	go func() { _ = s.Shutdown(context.Background()) }() // the cleanup checks the result
	testkit.Eventually(t, "the listener to close", func() bool {
		ln, err := net.Listen("tcp", s.Addr().String())
		return err == nil && ln.Close() == nil
	})
	for range 100 {
		client.Send("ping")
		server.Expect("ping")
		server.Send("pong")
		client.Expect("pong")
	}
	client.CloseWrite()
	server.CloseWrite()
	testkit.Receive(t, "the proxy to stop", s.Done())
}

func TestUpstreamIsRequired(t *testing.T) {
	p := testkit.Run(t, testkit.Build(t, "."), "-listen", "127.0.0.1:0")
	if code := p.ExitCode(); code != 1 {
		t.Errorf("exit code %d", code)
	}
	p.Log.Await(t, "-upstream is required")
}
