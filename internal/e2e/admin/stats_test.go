package admin_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestTrafficAddsUpOverLoopsWhileItIsRead(t *testing.T) {
	const clients, rounds, depth = 4, 200, 5
	s := start(t)
	batch := strings.Repeat("ping\n", depth)
	var load sync.WaitGroup
	var conns []*testkit.Client
	for range clients {
		conns = append(conns, testkit.Dial(t, s.LinesAddr()))
	}
	load.Go(func() {
		var last admin.LoopStats
		for range 2000 {
			now := worker(s.Stats(), 0)
			if now.Busy < last.Busy || now.Turns.Count < last.Turns.Count || now.Lag < 0 {
				t.Errorf("a loop went from %+v to %+v", last, now)
			}
			last = now
		}
	})
	for range rounds {
		for _, c := range conns {
			c.Send(batch)
		}
		for _, c := range conns {
			c.Expect(batch)
		}
	}
	load.Wait()
	const messages = clients * rounds * depth
	want := admin.EndpointStats{
		Addresses: 1,
		Opened:    clients, Open: clients, MessagesReceived: messages, MessagesSent: messages, BytesReceived: 5 * messages, BytesSent: 5 * messages,
	}
	s.expectListener("lines", want)
	equal(t, "connections of a loop", worker(s.Stats(), 1).Connections >= 2, true)

	conns[0].Reset()
	conns[1].CloseWrite()
	want.Open, want.Closed = 2, admin.Closes{Clean: 1, Network: 1}
	s.expectListener("lines", want)
	testkit.Must(t, s.Shutdown(t.Context()))
	want.Open, want.Closed.Clean = 0, 3
	want.Addresses = 0
	equal(t, "after the stop", s.Stats().Listeners["lines"], want)
}

func TestDatagrams(t *testing.T) {
	s := start(t)
	c := testkit.Dial(t, s.DatagramsAddr())
	c.Send("one\ntwo\n")
	c.Expect("one\ntwo\n")
	want := admin.EndpointStats{Addresses: 1, MessagesReceived: 2, MessagesSent: 2, BytesReceived: 8, BytesSent: 8}
	s.expectListener("datagrams", want)
	testkit.Must(t, s.Shutdown(t.Context()))
	want.Addresses = 0
	equal(t, "after the stop", s.Stats().Listeners["datagrams"], want)
}

// counted is a connection under TLS.
type counted struct {
	net.Conn
	read, written int64
}

func (c *counted) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.read += int64(n)
	return n, err
}

func (c *counted) Write(b []byte) (int, error) {
	n, err := c.Conn.Write(b)
	c.written += int64(n)
	return n, err
}

func TestTLS(t *testing.T) {
	s := start(t)
	wire := &counted{Conn: testkit.Dial(t, s.SecureAddr())}
	c := testkit.NewClient(t, tls.Client(wire, &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}))
	c.Send("ping")
	c.Expect("ping")
	want := admin.EndpointStats{Addresses: 1, Opened: 1, Open: 1, MessagesReceived: 1, MessagesSent: 1, BytesReceived: wire.written, BytesSent: wire.read}
	s.expectListener("secure", want)

	testkit.Dial(t, s.SecureAddr()).CloseWrite()
	want.Opened, want.Closed.Handshake = 2, 1
	s.expectListener("secure", want)
}

func TestCauses(t *testing.T) {
	fail := func(err error) func(Conn, string) error { return func(Conn, string) error { return err } }
	send := func(text string) func(network, *looptest.Peer) {
		return func(_ network, p *looptest.Peer) { p.Send(text) }
	}
	for name, c := range map[string]struct {
		hooks Hooks
		act   func(network, *looptest.Peer)
		want  admin.Closes
	}{
		"hang-up":     {act: func(_ network, p *looptest.Peer) { p.Close() }, want: admin.Closes{Clean: 1}},
		"reset":       {act: func(_ network, p *looptest.Peer) { p.Reset() }, want: admin.Closes{Network: 1}},
		"silence":     {act: func(n network, _ *looptest.Peer) { n.Advance(time.Hour) }, want: admin.Closes{Idle: 1}},
		"long line":   {act: send(strings.Repeat("x", 100)), want: admin.Closes{Decode: 1}},
		"error":       {Hooks{Message: fail(errors.New("no"))}, send("x\n"), admin.Closes{Error: 1}},
		"nil pointer": {Hooks{Message: fail((*os.PathError)(nil))}, send("x\n"), admin.Closes{Error: 1}},
		"wrapped":     {Hooks{Message: fail(fmt.Errorf("no pong: %w", loop.ErrIdle))}, send("x\n"), admin.Closes{Idle: 1}},
		"panic":       {Hooks{Message: func(Conn, string) error { panic("no") }}, send("x\n"), admin.Closes{Panic: 1}},
		"constructor": {Hooks{New: func() error { return errors.New("no") }}, func(network, *looptest.Peer) {}, admin.Closes{Error: 1}},
		"overflow": {Hooks{Message: func(c Conn, _ string) error {
			return errors.Join(c.Write(make([]byte, 2<<20)), c.Write(make([]byte, 2<<20)))
		}}, send("x\n"), admin.Closes{Slow: 1}},
		"unread close": {act: func(_ network, p *looptest.Peer) {
			p.Stall()
			p.Send("x\n")
			p.CloseWrite()
		}, want: admin.Closes{Slow: 1}},
		"late in a stop": {Hooks{Shutdown: func(Conn) error { return nil }}, func(n network, _ *looptest.Peer) {
			if err := n.Wait(); !errors.Is(err, loop.ErrShutdownTimeout) {
				panic(err)
			}
		}, admin.Closes{Shutdown: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := simulate(t, c.hooks)
				c.act(n, n.Dial())
				n.Advance(3 * time.Minute)
				got := n.lines()
				equal(t, "closes", got.Closed, c.want)
				equal(t, "opened, open and buffered", [3]int64{got.Opened, int64(got.Open), got.Buffered}, [3]int64{1, 0, 0})
			})
		})
	}
}

func TestRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		n := simulate(t, Hooks{Accept: func() error {
			switch calls++; calls {
			case 1, 2:
				return errors.New("not you")
			case 3:
				panic("no")
			}
			return nil
		}})
		for range 10 {
			n.Dial()
		}
		equal(t, "figures", n.lines(), admin.EndpointStats{Addresses: 1, Opened: 4, Open: 4, Refused: admin.Refusals{Acceptor: 2, Error: 1, Limit: 3}})
	})
}

func TestBufferedOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var conn Conn
		n := simulate(t, Hooks{Open: func(c Conn) error { conn = c; return nil }})
		p := n.Dial()
		p.Stall()
		p.Send("1234\n")
		equal(t, "after a reply", n.lines().Buffered, 5)
		testkit.Must(t, conn.Ref().Send([]byte("12")))
		equal(t, "after a write to a blocked connection", n.lines().Buffered, 8)
		p.Send("switch\n")
		p.Send("1")
		want := admin.EndpointStats{Addresses: 1, Opened: 1, Open: 1, Buffered: 9, BytesReceived: 13, MessagesReceived: 3, MessagesSent: 3}
		equal(t, "after a switch", n.lines(), want)
		p.Unstall()
		want.Buffered, want.BytesSent = 0, 9
		equal(t, "once it is read", n.lines(), want)

		p.Stall()
		p.Send("123")
		equal(t, "stalled again", n.lines().Buffered, 3)
		p.Reset()
		want.Open, want.Closed.Network, want.BytesReceived, want.MessagesReceived, want.MessagesSent = 0, 1, 16, 4, 4
		want.Discarded = admin.Discards{Count: 1, Output: 3}
		equal(t, "after a reset", n.lines(), want)
	})
}

func dial(t *testing.T, s *fixture.Server, addr string, h fixture.Upstream) {
	l := s.WorkerGroup().Loop(0)
	testkit.Must(t, l.Execute(func() { _ = s.UpstreamDialer().Dial(l, addr, &h).Write([]byte("hello")) }))
}

func TestClients(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, Hooks{})
		dial(t, n.Server, "up:1", fixture.Upstream{})
		dial(t, n.Server, "down:1", fixture.Upstream{})
		equal(t, "connecting", n.stats().Clients["upstream"], admin.EndpointStats{Opened: 2, Open: 2, MessagesSent: 2, Buffered: 12})
		n.Refuse("down:1")
		n.Accept("up:1").Send("a\nb\n")
		equal(t, "connected", n.stats().Clients["upstream"], admin.EndpointStats{
			Opened: 2, Open: 1, Closed: admin.Closes{Dial: 1}, MessagesSent: 2, BytesSent: 6, MessagesReceived: 2, BytesReceived: 4,
			Discarded: admin.Discards{Count: 1, Output: 6},
		})
	})
}

func TestTasksAndTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, Hooks{})
		l := n.Server.WorkerGroup().Loop(0)
		before := worker(n.stats(), 0)
		testkit.Must(t, l.Execute(func() { time.Sleep(50 * time.Millisecond) }))
		n.Advance(20 * time.Millisecond)
		for range 7 {
			_ = l.Execute(func() {}) // the last three fail
		}
		got := worker(n.stats(), 0)
		equal(t, "pending and rejected", [2]int64{int64(got.PendingTasks), got.RejectedTasks}, [2]int64{4, 3})
		equal(t, "busy and lag in the turn", [2]time.Duration{got.Busy, got.Lag}, [2]time.Duration{20 * time.Millisecond, 20 * time.Millisecond})

		n.Advance(time.Minute)
		got = worker(n.stats(), 0)
		equal(t, "busy and lag after it", [2]time.Duration{got.Busy, got.Lag}, [2]time.Duration{50 * time.Millisecond, 0})
		equal(t, "pending", got.PendingTasks, 0)
		short := before.Turns.Count + 1
		equal(t, "turns", got.Turns, admin.Turns{Count: short + 1, Total: 50 * time.Millisecond, Within: map[time.Duration]int64{
			100 * time.Microsecond: short, time.Millisecond: short, 10 * time.Millisecond: short, 100 * time.Millisecond: short + 1, time.Second: short + 1,
		}})
	})
}

func TestPools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		n := simulate(t, Hooks{
			Message: func(c Conn, _ string) error {
				return c.Await(func(context.Context) error { <-release; return nil }, nil)
			},
			Std: func(http.ResponseWriter, *http.Request) { <-release },
		})
		for range 4 {
			n.Dial().Send("work\n")
			n.DialTo(n.Server.WebAddr()).Send(request("GET /std"))
		}
		equal(t, "the pool", n.stats().Blocking, admin.PoolStats{Running: 1, Limit: 1, Queued: 1, QueueLimit: 1, Rejected: 2})
		equal(t, "net/http", n.stats().NetHTTP, admin.PoolStats{Running: 1, Limit: 1, Rejected: 3})
		close(release)
		equal(t, "the pool at rest", n.stats().Blocking, admin.PoolStats{Limit: 1, QueueLimit: 1, Rejected: 2})
		equal(t, "net/http at rest", n.stats().NetHTTP, admin.PoolStats{Limit: 1, Rejected: 3})
		equal(t, "responses", n.stats().Listeners["web"].Responses, map[admin.Response]int64{{Pattern: "/std", Status: 200}: 1, {Pattern: "/std", Status: 503}: 3})
	})
}

func request(line string) string { return line + " HTTP/1.1\r\nHost: a\r\n\r\n" }

func TestHTTPResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, Hooks{})
		for _, text := range []string{
			request("GET /status/200") + request("HEAD /status/200") + request("GET /status/418"),
			request("GET /status/200") + "nonsense\r\n\r\n", // which is not of the route before it
			request("GET /status/x"), request("GET /status/1000"), request("GET /status/101"),
			request("GET /stream"), request("POST /fail"), request("GET /fail"),
			request("GET /a") + request("GET /b") + request("GET /c"),
			"POST /fail HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999\r\n\r\n",
			"GET /slow",
		} {
			n.DialTo(n.Server.WebAddr()).Send(text)
		}
		n.Advance(time.Minute)
		const status = "GET /status/{code}"
		equal(t, "responses", n.stats().Listeners["web"].Responses, map[admin.Response]int64{
			{Pattern: status, Status: 200}: 3, {Pattern: status, Status: 418}: 1, {Pattern: status, Status: 400}: 1, {Pattern: status, Status: 500}: 1, {Pattern: status, Status: 101}: 1,
			{Pattern: "GET /stream", Status: 200}: 1, {Pattern: "POST /fail", Status: 500}: 1, {Pattern: "POST /fail", Status: 413}: 1,
			{Pattern: "", Status: 400}: 1, {Pattern: "", Status: 404}: 3, {Pattern: "", Status: 405}: 1, {Pattern: "", Status: 408}: 1,
		})
	})
}
