package nethttp_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// hijack panics in a handler that fails, which the test's client then notices.
func hijack(w http.ResponseWriter) halfCloser {
	c, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	return c.(halfCloser)
}

// hangUp leaves it to the client to notice a failure.
func hangUp(c net.Conn) { _ = c.Close() }

// A handover is a server whose handler returns, and leaves each connection to the test.
type handover struct {
	*rig
	conns chan halfCloser
}

func serveHandover(t *testing.T) handover {
	conns := make(chan halfCloser, 1)
	return handover{serve(t, func(w http.ResponseWriter, _ *http.Request) { conns <- hijack(w) }), conns}
}

// pair sends the request with first behind it.
func (h handover) pair(addr net.Addr, first string) (client, server halfCloser) {
	h.t.Helper()
	c := testkit.Dial(h.t, addr).Conn
	if addr.String() == h.SecureAddr().String() {
		c = tls.Client(c, &tls.Config{RootCAs: authority.Pool, ServerName: "127.0.0.1"})
	}
	testkit.Must(h.t, c.SetDeadline(time.Now().Add(testkit.Patience)))
	say(c, get("/")+first)
	server = testkit.Receive(h.t, "the connection", h.conns)
	h.t.Cleanup(func() { _, _ = c.Close(), server.Close() })
	return c.(halfCloser), server
}

func withAndWithoutTLS(t *testing.T, test func(t *testing.T, pair func(first string) (client, server halfCloser))) {
	for name, addr := range map[string]func(*fixture.Server) net.Addr{"plain": (*fixture.Server).PlainAddr, "TLS": (*fixture.Server).SecureAddr} {
		t.Run(name, func(t *testing.T) {
			h := serveHandover(t)
			test(t, func(first string) (client, server halfCloser) { return h.pair(addr(h.Server), first) })
		})
	}
}

func expectRest(t *testing.T, r io.Reader, want string) {
	t.Helper()
	if got, err := io.ReadAll(r); string(got) != want || err != nil {
		t.Fatalf("got %.100q (%d bytes, error %v), want %.100q", got, len(got), err, want)
	}
}

func TestEitherSideOfAHijackedConnectionMayEndFirst(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, pair func(string) (halfCloser, halfCloser)) {
		early := get("/loop") + "\x00 is not HTTP"
		client, server := pair(early)
		testkit.Must(t, client.CloseWrite())
		expectRest(t, server, early)
		say(server, "bye")
		testkit.Must(t, server.Close())
		expectRest(t, client, "bye")

		client, server = pair("")
		say(server, "first")
		testkit.Must(t, server.CloseWrite())
		expectRest(t, client, "first")
		if _, err := server.Write([]byte("x")); err == nil {
			t.Error("a write after CloseWrite succeeded")
		}
		say(client, "second")
		testkit.Must(t, client.CloseWrite())
		expectRest(t, server, "second")
	})
}

// fill writes until the reader holds it up, and returns how much that took.
func fill(t *testing.T, c net.Conn) (total int64) {
	t.Helper()
	for block := make([]byte, 64<<10); total < 256<<20; {
		testkit.Must(t, c.SetWriteDeadline(time.Now().Add(100*time.Millisecond)))
		n, err := c.Write(block)
		total += int64(n)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			testkit.Must(t, c.SetWriteDeadline(time.Time{}))
			return total
		}
		testkit.Must(t, err)
	}
	t.Fatal("nothing holds up the writer")
	return 0
}

func expectCount(t *testing.T, r io.Reader, want int64) {
	t.Helper()
	if n, err := io.Copy(io.Discard, r); n != want || err != nil {
		t.Fatalf("read %d bytes of %d: %v", n, want, err)
	}
}

func TestAHijackedConnectionHoldsUpEachWriterAlone(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, pair func(string) (halfCloser, halfCloser)) {
		client, server := pair("")
		sent := fill(t, server)
		go func() {
			say(client, long)
			_ = client.CloseWrite() // the reader tells
		}()
		expectRest(t, server, long) // though the output is backed up
		testkit.Must(t, server.Close())
		expectCount(t, client, sent)
	})
	h := serveHandover(t)
	client, server := h.pair(h.PlainAddr(), "")
	sent := fill(t, client)
	testkit.Must(t, client.CloseWrite())
	expectCount(t, server, sent)
}

func TestAHijackedConnectionHasOnlyItsOwnDeadlines(t *testing.T) {
	h := serveHandover(t)
	client, server := h.pair(h.HastyAddr(), "")
	testkit.Must(t, server.SetReadDeadline(time.Now().Add(400*time.Millisecond)))
	_, err := server.Read(make([]byte, 1))
	if e, ok := errors.AsType[net.Error](err); !ok || !e.Timeout() {
		t.Fatalf("the read ended with %v", err)
	}
	testkit.Must(t, server.SetDeadline(time.Time{}))
	say(client, "still here")
	testkit.Must(t, client.CloseWrite())
	expectRest(t, server, "still here")
	h.log.Await(t, "status=101")
}

func TestWhatComesBeforeHijackIsSent(t *testing.T) {
	for name, c := range map[string]struct {
		request string
		before  func(http.ResponseWriter)
		head    string
	}{
		"101":         {get("/"), func(w http.ResponseWriter) { w.Header().Set("Upgrade", "x"); w.WriteHeader(101) }, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\n\r\n"},
		"101 flushed": {get("/"), func(w http.ResponseWriter) { w.WriteHeader(101); flush(w) }, "HTTP/1.1 101 Switching Protocols\r\n\r\n"},
		"CONNECT":     {"CONNECT a:1 HTTP/1.1\r\nHost: a:1\r\n\r\n", flush, "HTTP/1.1 200 OK\r\n\r\n"},
		"a body": {get("/"), func(w http.ResponseWriter) {
			w.Header()["Content-Type"], w.Header()["Date"] = nil, []string{"d"}
			say(w, "x")
		}, "HTTP/1.1 200 OK\r\nDate: d\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				c.before(w)
				conn := hijack(w)
				defer hangUp(conn)
				_, _ = io.Copy(conn, conn)
			})
			p := dial(t, r.PlainAddr(), c.request+"early")
			p.Expect(c.head + "early")
			p.Send("late")
			p.CloseWrite()
			expectRest(t, p, "late")
		})
	}
}

func TestTheUnreadBodyComesFirstAfterHijack(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadFull(r.Body, make([]byte, 2))
		conn := hijack(w)
		defer hangUp(conn)
		rest, _ := io.ReadAll(conn)
		_, _ = conn.Write(rest)
	})
	for length, body := range map[string]string{"5": "abcde", "200000": long} {
		p := dial(t, r.PlainAddr(), post("/", "Content-Length: "+length)+body+"more")
		p.CloseWrite()
		expectRest(t, p, body[2:]+"more")
	}
}

func TestTheWriterIsOfNoUseAfterHijack(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn := hijack(w)
		defer hangUp(conn)
		w.WriteHeader(500)
		flush(w)
		_, err := w.Write([]byte("x"))
		_, _, again := w.(http.Hijacker).Hijack()
		if errors.Is(err, http.ErrHijacked) && errors.Is(again, http.ErrHijacked) {
			say(conn, "refused")
		}
	})
	expectRest(t, dial(t, r.PlainAddr(), get("/")), "refused")
	r.log.Await(t, "WriteHeader(500) after Hijack")
}

func TestHijackedConnectionsTakeNoPlaceFromRoutes(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn := hijack(w)
		defer hangUp(conn)
		_, _ = io.Copy(conn, conn)
	})
	for range 2 * limit {
		dial(t, r.PlainAddr(), get("/")+"hello").Expect("hello")
	}
}

func TestTheContextOutlastsHijack(t *testing.T) {
	contexts, causes := make(chan context.Context, 1), make(chan error, 2)
	r := serveHooks(t, fixture.Hooks{
		Close: func(cause error) { causes <- cause },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(101)
			conn := hijack(w)
			defer hangUp(conn)
			contexts <- r.Context()
			if _, err := io.ReadAll(conn); err != nil {
				<-r.Context().Done()
			} else if r.Context().Err() == nil {
				say(conn, "alive")
			}
		}),
	})
	for _, leave := range []func(peer){peer.Reset, func(p peer) { p.CloseWrite(); expectRest(t, p.in, "alive") }} {
		p := dial(t, r.PlainAddr(), get("/"))
		p.response()
		ctx := testkit.Receive(t, "the context", contexts)
		leave(p)
		testkit.Receive(t, "its end", ctx.Done())
		if cause := testkit.Receive(t, "OnClose", causes); !errors.Is(cause, loop.ErrSwitched) {
			t.Errorf("OnClose got %v", cause)
		}
	}
}

func TestAResetFailsAHijackedWriter(t *testing.T) {
	h := serveHandover(t)
	client, server := h.pair(h.PlainAddr(), "")
	failed := make(chan error, 1)
	go func() { failed <- flood(server) }()
	testkit.NewClient(t, client).Reset()
	if _, ok := errors.AsType[*net.OpError](testkit.Receive(t, "the failure", failed)); !ok {
		t.Error("the error is not one of package net")
	}
}

func TestAnAbandonedConnectionCloses(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn := hijack(w)
		say(conn, "mine")
		if r.URL.Path == "/panic" {
			defer runtime.KeepAlive(conn)
			panic("after Hijack")
		}
	})
	expectRest(t, dial(t, r.PlainAddr(), get("/panic")), "mine")
	r.log.Await(t, "after Hijack")

	p, rest := dial(t, r.PlainAddr(), get("/")), make(chan []byte, 1)
	go func() {
		all, _ := io.ReadAll(p)
		rest <- all
	}()
	testkit.Eventually(t, "the collector to close it", func() bool { runtime.GC(); return len(rest) > 0 })
	expectRest(t, bytes.NewReader(<-rest), "mine")
}

func TestAShutdownAndAHijackedConnection(t *testing.T) {
	t.Run("that heeds it", func(t *testing.T) {
		r := serve(t, func(w http.ResponseWriter, r *http.Request) {
			conn := hijack(w)
			go func() {
				defer hangUp(conn)
				say(conn, "hello")
				<-loop.Stopping(r.Context())
				say(conn, "bye")
				_, _ = io.CopyN(conn, conn, 2)
			}()
		})
		p := dial(t, r.PlainAddr(), get("/"))
		p.Expect("hello")
		stopped := make(chan error, 1)
		go func() { stopped <- r.Shutdown(t.Context()) }()
		p.Expect("bye")
		p.Send("ok")
		expectRest(t, p, "ok")
		testkit.Must(t, testkit.Receive(t, "the stop", stopped))
	})
	t.Run("that only reads", func(t *testing.T) {
		var cleanedUp bool
		r := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			conn := hijack(w)
			if _, err := io.Copy(conn, conn); errors.Is(err, loop.ErrShutdown) {
				say(conn, "bye")
			}
			_ = conn.Close()
			for range 100 {
				runtime.Gosched()
			}
			cleanedUp = true
		})
		p := dial(t, r.PlainAddr(), get("/")+"hello")
		p.Expect("hello")
		testkit.Must(t, r.Shutdown(t.Context()))
		expectRest(t, p, "bye")
		if !cleanedUp {
			t.Error("the server stopped before the handler had returned")
		}
	})
	t.Run("that ignores it", func(t *testing.T) {
		handler, events := watch(func(w http.ResponseWriter, _ *http.Request) error { return flood(hijack(w)) })
		r := unstarted(t, fixture.Hooks{Handler: handler})
		testkit.Must(t, r.Start())
		dial(t, r.PlainAddr(), get("/")).Expect(strings.Repeat("\x00", 10))
		_ = testkit.Receive(t, "the handler to begin", events)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_ = r.Shutdown(ctx)
		if err := r.Shutdown(t.Context()); !errors.Is(err, loop.ErrShutdownTimeout) {
			t.Errorf("the shutdown ended with %v", err)
		}
		if err := testkit.Receive(t, "the handler's end", events); !errors.Is(err, loop.ErrShutdown) {
			t.Errorf("the write ended with %v", err)
		}
	})
}
