package http_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// mixed is a request for each way to be answered.
var mixed = post("/later", "1") + post("/echo", "2") + post("/blocking/echo", "3") + request("GET /none") +
	request("POST /later", chunked) + chunks("5") + post("/echo", "6", "Guard: await", "User: ann") + post("/hook", "7") +
	post("/echo", "8", "Guard: refuse") + request("POST /blocking/echo", chunked) + chunks("9")

var mixedAnswers = []string{"200 1", "200 2", "200 3", "404", "200 5", "200 6|User: ann", "200 7", "401", "200 9"}

// awaits makes /hook echo after an Await.
func awaits(h *fixture.Hooks) {
	h.Route = func(c fixture.Conn, r http1.Request) error {
		return c.Await(func(context.Context) error { return nil }, func(c fixture.Conn, _ error) error {
			return c.Write(http1.Response{Body: r.Body()})
		})
	}
}

func TestPipelining(t *testing.T) {
	simulate(t, func(w world) {
		awaits(w.Hooks)
		c := w.web()
		c.Send(mixed + mixed)
		w.Advance(time.Minute)
		c.gets(append(mixedAnswers, mixedAnswers...)...)
		c.goesOn()
	})
}

func TestTheNextRequestWaitsUnread(t *testing.T) {
	simulate(t, func(w world) {
		c, write := w.web(), w.defers()
		c.Send(getHook + getHello)
		c.Send(getHello)
		c.waits()
		equal(w.t, "unread", c.Unread(), len(getHello))
		write(part(http1.First, "a"))
		c.wire("HTTP/1.1 200 OK|Transfer-Encoding: chunked||1|a|")
		write(part(http1.Last, ""))
		c.wire("0||" + strings.Repeat("HTTP/1.1 200 OK|Content-Length: 5||hello", 2))
	})
}

func TestAPeerThatOnlySends(t *testing.T) {
	simulate(t, func(w world) {
		const count = 1000
		served := 0
		w.Route = func(c fixture.Conn, _ http1.Request) error { served++; return c.Write(body(xs(10 << 10))) }
		c := w.web()
		c.Stall()
		c.Send(strings.Repeat(getHook, count))
		equal(w.t, "served to a stalled peer", served, 7)
		c.Unstall()
		equal(w.t, "responses", strings.Count(c.Output(), "200 OK"), count)
	})
}

func TestHalfClose(t *testing.T) {
	type ending struct {
		input string
		want  []string
	}
	each(t, map[string]ending{
		"at once":           {"", nil},
		"after an empty":    {getHello + "\r\n", []string{"200"}},
		"after many":        {mixed, mixedAnswers},
		"one deferred":      {post("/later", "1"), []string{"200 1"}},
		"in a head":         {post("/later", "1") + "GET", []string{"200 1", "400|close"}},
		"in a small body":   {request("POST /echo", sized(9)) + "a", []string{"400|close"}},
		"in a large body":   {request("POST /echo", sized(1<<20)) + "a", []string{"400|close"}},
		"before trailers":   {withChunks("1\r\na\r\n0\r\n"), []string{"400|close"}},
		"in a skipped body": {request("POST /none", sized(100<<10)) + "a", []string{"404"}},
	}, func(w world, e ending) {
		awaits(w.Hooks)
		c := w.web()
		c.Send(e.input)
		c.CloseWrite()
		w.Advance(2 * time.Second)
		c.ends(e.want...)
		w.logged("")
	})
}

func TestAResetCancelsABlockingRoute(t *testing.T) {
	simulate(t, func(w world) {
		var ended error
		w.Blocking = func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			<-ctx.Done()
			ended = ctx.Err()
			return http1.Response{}, ended
		}
		c := w.web()
		c.Send(request("GET /blocking"))
		c.Reset()
		equal(w.t, "the context's error", ended, context.Canceled)
		w.logged("")
	})
}

// Under the race detector, this shows that a response leaves the request alone.
func TestATimerAnswersWhileWorkReadsTheRequest(t *testing.T) {
	simulate(t, func(w world) {
		var seen string
		w.Route = func(c fixture.Conn, r http1.Request) error {
			c.After(time.Second, func(c fixture.Conn) error {
				return c.Write(http1.Response{Status: 504, Header: fields("Connection", "close")})
			})
			return c.Await(func(context.Context) error { time.Sleep(time.Second); seen = r.Proto(); return nil }, nil)
		}
		c := w.web()
		c.Send(getHook)
		w.Advance(time.Second)
		c.ends("504|close")
		equal(w.t, "what the work saw", seen, "HTTP/1.1")
	})
}

func TestShutdown(t *testing.T) {
	type phase struct {
		before, after string
		first, last   []string
	}
	ok, closing := []string{"200"}, []string{"200|close"}
	both := []string{"200", "200|close"}
	each(t, map[string]phase{
		"silent":          {},
		"idle":            {getHello, "", ok, nil},
		"on its way":      {getHello, getHello + getHello, ok, both},
		"in a head":       {getHello[:9], getHello[9:], nil, closing},
		"in a small body": {request("POST /echo", sized(2)) + "a", "b", nil, closing},
		"in chunks":       {withChunks("1\r\na"), "\r\n0\r\n\r\n", nil, closing},
		"invited":         {request("POST /echo", sized(1), expect100), "a", []string{"100"}, closing},
		"deferred":        {post("/later", "a") + getHello, "", nil, both},
		"blocking":        {request("GET /blocking"), "", nil, closing},
		"in a stage":      {request("POST /echo", chunked, "Guard: await", "User: ann"), chunks("a"), nil, closing},
		"skipping":        {request("POST /none", sized(100<<10)), "", []string{"404"}, nil},
		"leaving":         {request("POST /none", chunked), "", []string{"404|close"}, nil},
		"switched":        {getHook, "", []string{"101"}, nil},
	}, func(w world, p phase) {
		w.writes(http1.Response{Status: 101})
		w.Blocking = func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			time.Sleep(time.Second)
			return http1.Response{}, ctx.Err()
		}
		c := w.web()
		c.Send(p.before)
		c.gets(p.first...)
		w.Shutdown()
		c.Send(p.after)
		w.Advance(1600 * time.Millisecond)
		c.ends(p.last...)
		equal(w.t, "stopped", w.Stopped(), true)
		testkit.Must(w.t, w.Wait())
	})
}

func TestShutdownWaitsLittleForIdleConnections(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.goesOn()
		w.Shutdown()
		w.after(100*time.Millisecond, c)
		equal(w.t, "stopped", w.Stopped(), true)
	})
}

func TestShutdownInAStream(t *testing.T) {
	each(t, map[string]bool{"that ends": true, "that does not": false}, func(w world, ends bool) {
		c, write := w.web(), w.defers()
		c.Send(getHook)
		write(part(http1.First, "a"))
		w.Shutdown()
		w.Advance(10 * time.Second)
		if ends {
			write(part(http1.Last, "b"))
			c.ends("200 ab")
			testkit.Must(w.t, w.Wait())
		} else if err := w.Wait(); !errors.Is(err, loop.ErrShutdownTimeout) || !c.Aborted() {
			w.t.Errorf("stopped with %v; aborted: %v", err, c.Aborted())
		}
	})
}
