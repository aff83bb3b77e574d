package http2_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errBroken = errors.New("broken")
	first     = http1.Response{Part: http1.First, Body: []byte("abc")}
	last      = http1.Response{Part: http1.Last}
)

func TestStreamsShareOnlyTheStateOfTheirConnection(t *testing.T) {
	simulate(t, func(w *world) {
		var counts []int
		conns := map[fixture.Conn]bool{}
		w.New = func(v *fixture.Visits) error { v.Count++; counts = append(counts, v.Count); return nil }
		w.Open = func(c fixture.Conn) error { conns[c] = true; return nil }
		a, b := w.greet(wide), w.greet(wide)
		a.works()
		b.works()
		a.works()
		w.closedWith(nil, nil, nil)
		if !slices.Equal(counts, []int{1, 1, 2}) || len(conns) != 3 {
			t.Errorf("counts %v, and %d Conns", counts, len(conns))
		}
	})
}

func TestAStreamThatGoesWrongHarmsNoOther(t *testing.T) {
	type testCase struct {
		route func(fixture.Conn) error
		want  string
	}
	const reset, cut = "3: INTERNAL_ERROR", "3: 200 3B INTERNAL_ERROR"
	each(t, map[string]testCase{
		"error":          {func(fixture.Conn) error { return errBroken }, "3: 500 22B end"},
		"panic":          {func(fixture.Conn) error { panic(errBroken) }, "3: 500 22B end"},
		"101":            {func(c fixture.Conn) error { return c.Write(http1.Response{Status: 101}) }, "3: 500 22B end"},
		"late error":     {func(c fixture.Conn) error { _ = c.Write(first); return errBroken }, cut},
		"late panic":     {func(c fixture.Conn) error { _ = c.Write(first); panic(errBroken) }, cut},
		"error after":    {func(c fixture.Conn) error { _ = c.Write(sized(1)); return errBroken }, "3: 200 1B end"},
		"two answers":    {func(c fixture.Conn) error { return writeAll(c, sized(1), sized(2)) }, "3: 200 1B end"},
		"close":          {func(c fixture.Conn) error { c.Close(nil); return nil }, reset},
		"abort":          {func(c fixture.Conn) error { c.Abort(errBroken); return nil }, reset},
		"late close":     {func(c fixture.Conn) error { _ = c.Write(first); c.Close(nil); return nil }, cut},
		"late finish":    {func(c fixture.Conn) error { c.Finish(); return c.Write(first) }, cut},
		"half close":     {func(c fixture.Conn) error { _ = c.Write(first); return c.CloseWrite() }, cut},
		"pause":          {func(c fixture.Conn) error { c.Pause(); return c.Write(sized(1)) }, "3: 200 1B end"},
		"never answered": {func(c fixture.Conn) error { c.Ref(); return nil }, ""},
		"short": {func(c fixture.Conn) error {
			return writeAll(c, http1.Response{Part: http1.First, Header: []http1.Field{{Name: "Content-Length", Value: "9"}}, Body: first.Body}, last)
		}, cut},
		"ignores Writable": {func(c fixture.Conn) (err error) {
			for err = c.Write(first); err == nil; {
				err = c.Write(http1.Response{Part: http1.More, Body: make([]byte, 1<<20)})
			}
			return nil
		}, "3: 200 1000B ENHANCE_YOUR_CALM"},
	}, func(w *world, tc testCase) {
		_, release := w.blocks()
		w.Conn = func(c fixture.Conn, _ http1.Request) error { return tc.route(c) }
		c := w.greet(1000)
		c.get("/blocking")
		c.get("/conn")
		c.expect(tc.want)
		c.works()
		release()
		synctest.Wait()
		c.expect("1: 200 end")
	})
}

func TestAStreamThatCannotOpenIsReset(t *testing.T) {
	each(t, map[string]func(*world){
		"constructor fails":  func(w *world) { w.New = func(*fixture.Visits) error { return errBroken } },
		"constructor panics": func(w *world) { w.New = func(*fixture.Visits) error { panic(errBroken) } },
		"OnOpen fails":       func(w *world) { w.Open = func(fixture.Conn) error { return errBroken } },
	}, func(w *world, spoil func(*world)) {
		spoil(w)
		c := w.greet(wide)
		c.data(c.post("/conn"), 20_000, false)
		c.expect("1: INTERNAL_ERROR")
		w.log.Await(w.t, "broken")
		old := w.connect()
		old.Send("GET /ok HTTP/1.1\r\nHost: h\r\n\r\n")
		if old.Expect(""); !old.Closed() {
			w.t.Error("a connection of HTTP/1 is still open")
		}
		w.New, w.Open = nil, nil
		c.data(1, 10, true)
		c.works()
	})
}

func TestHoldsAndTimersAreTheStreamsOwn(t *testing.T) {
	simulate(t, func(w *world) {
		c := w.greet(wide)
		w.Open = pausesFor(time.Hour)
		c.data(c.post("/conn"), 128<<10, false)
		c.expect("")
		w.Open = nil
		w.Stage = func(c fixture.Conn, _ http1.Request) error {
			w.Stage = nil
			return c.Await(func(context.Context) error { time.Sleep(time.Minute); return nil }, func(_ fixture.Conn, err error) error { return err })
		}
		c.data(c.post("/conn"), 7, true)
		c.expect("")
		c.works()
		w.Advance(time.Minute)
		c.expect("3: 200 7B end")
		w.Advance(59 * time.Minute)
		c.expect("1: +1048576")
		c.data(1, 1, true)
		c.expect("1: 200 131073B end")
	})
}

func TestAJobsRequestOutlastsItsStream(t *testing.T) {
	simulate(t, func(w *world) {
		seen := make(chan string, 1)
		w.Blocking = func(_ context.Context, r http1.Request) (http1.Response, error) {
			time.Sleep(time.Second)
			seen <- string(r.Header("x")) + string(r.Body())
			return sized(0), nil
		}
		c := w.greet(wide)
		_ = c.WriteData(c.post("/blocking", "x", "head"), true, []byte("body"))
		c.expect("")
		c.data(1, 100, false)
		c.expect("1: STREAM_CLOSED")
		c.data(c.post("/conn"), 100, true)
		c.expect("3: 200 100B end")
		if got := <-seen; got != "headbody" {
			t.Errorf("the job saw %q", got)
		}
	})
}

func TestALeavingClientEndsTheContext(t *testing.T) {
	ways := map[string]func(*client){
		"reset":   func(c *client) { c.cancel(1); c.works() },
		"mistake": func(c *client) { c.data(1, 1, false); c.flush() },
		"fatal":   func(c *client) { c.data(99, 1, false); c.flush() },
		"close":   func(c *client) { c.Close() },
		"crash":   func(c *client) { c.Reset() },
	}
	for _, path := range []string{"/blocking", "/reply", "/std", "/api/wrapped"} {
		t.Run(path, func(t *testing.T) {
			each(t, ways, func(w *world, leave func(*client)) {
				contexts, release := w.blocks()
				w.Reply = func(r loop.Reply[http1.Response], _ http1.Request) error { contexts <- r.Context(); return nil }
				w.Std = func(_ http.ResponseWriter, r *http.Request) { _, _ = w.Blocking(r.Context(), http1.Request{}) }
				w.Blocking = func(ctx context.Context, _ http1.Request) (http1.Response, error) {
					contexts <- ctx
					<-ctx.Done()
					return http1.Response{}, ctx.Err()
				}
				c := w.greet(wide)
				c.get(path)
				c.expect("")
				ctx := <-contexts
				testkit.Must(w.t, ctx.Err())
				leave(c)
				if release(); ctx.Err() == nil || w.Live.Load() != 0 || strings.Contains(w.log.String(), "request failed") {
					w.t.Errorf("the context has %v, and %d handlers are open", ctx.Err(), w.Live.Load())
				}
			})
		})
	}
}

func TestWorkCountsAgainstMaxStreamsUntilItHasEnded(t *testing.T) {
	simulate(t, func(w *world) {
		contexts, release := w.blocks()
		c := w.greet(wide)
		for range 100 {
			id := c.get("/blocking")
			c.flush()
			c.cancel(id)
		}
		c.get("/ok")
		c.data(c.post("/conn"), 5, true)
		c.get("/ok")
		c.expect("205: REFUSED_STREAM")
		if w.closedWith(); len(contexts) != 2 {
			t.Errorf("%d jobs have started", len(contexts))
		}
		release()
		synctest.Wait()
		c.expect("201: 200 2B end; 203: 200 5B end")
	}, "MAX_STREAMS=2")
}

func TestAnEarlyAnswerStopsTheBody(t *testing.T) {
	simulate(t, func(w *world) {
		c := w.greet(wide)
		c.data(c.post("/small"), 11, false)
		c.post("/conn", "content-length", "5000000", "expect", "100-continue")
		c.post("/conn", "content-length", "5", "expect", "100-continue")
		c.post("/ok", "host", "other")
		c.expect("1: 413 25B end; 3: 413 25B end; 5: 100; 7: 400 31B end")
		w.Advance(time.Second)
		c.expect("1: NO_ERROR; 3: NO_ERROR; 7: NO_ERROR")
		c.data(1, 100, false)
		c.fields(1, true, "x", "y")
		c.data(5, 5, true)
		c.expect("5: 200 5B end")
	})
}

func TestAnEarlyResponseComesApartFromItsReset(t *testing.T) {
	type testCase struct {
		then func(*client)
		want string
	}
	each(t, map[string]testCase{
		"the client goes on":       {func(c *client) { c.data(1, 4, false) }, "1: NO_ERROR"},
		"it ends the body":         {func(c *client) { c.data(1, 0, true) }, ""},
		"it resets":                {func(c *client) { c.cancel(1) }, ""},
		"it breaks the connection": {func(c *client) { c.data(3, 0, true) }, "GOAWAY 1 PROTOCOL_ERROR; 1: NO_ERROR; closed"},
	}, func(w *world, tc testCase) {
		c := w.greet(wide)
		c.data(c.post("/small"), 11, false)
		c.flush()
		w.Advance(10 * time.Millisecond)
		c.expect("1: 413 25B end")
		tc.then(c)
		c.flush()
		w.Advance(time.Second)
		c.expect(tc.want)
	})
}

func TestConnectMakesATunnelOfItsStream(t *testing.T) {
	simulate(t, func(w *world) {
		w.Stage = func(c fixture.Conn, r http1.Request) error {
			c.Ref()
			return cmp.Or(c.Write(http1.Response{Part: http1.First, Body: r.Target()}), loop.Drop)
		}
		c := w.greet(wide)
		c.fields(1, false, ":method", "CONNECT", ":authority", "h:443")
		c.expect("1: 200 5B")
	})
}

// The client has all of the response, and so no stream left to reset.
func TestAnEndlessResponseToHEADGivesUpItsPlace(t *testing.T) {
	simulate(t, func(w *world) {
		w.Std = func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
		w.Conn = func(c fixture.Conn, _ http1.Request) error { c.Ref(); return c.Write(first) }
		c := w.greet(wide)
		c.open("HEAD", "/std", true)
		c.expect("1: 200 end")
		c.works()
		c.open("HEAD", "/conn", true)
		c.expect("5: 200 end")
		c.get("/ok")
		c.expect("")
		w.Advance(2*time.Minute + time.Second)
		c.expect("7: 200 2B end")
	}, "MAX_STREAMS=1")
}

func TestAPrefaceCanArriveAByteAtATime(t *testing.T) {
	simulate(t, func(w *world) {
		c := w.connect()
		c.out.WriteString(http2.ClientPreface)
		_ = c.WriteSettings()
		_ = c.WriteDataPadded(c.post("/std"), false, []byte("hello"), make([]byte, 3))
		c.fields(1, true, "x", "y")
		c.Trickle(string(c.out.Next(c.out.Len())))
		c.expect("1: 200 5B end")

		short := w.connect()
		short.Send("PRI")
		if short.CloseWrite(); !strings.HasPrefix(short.Output(), "HTTP/1.1 400") {
			t.Error("no answer to half a request")
		}

		old := w.connect()
		old.Trickle("PRI /ok HTTP/1.1\r\nHost: h\r\n\r\n")
		if got := old.Output(); !strings.HasPrefix(got, "HTTP/1.1 200") {
			t.Errorf("got %q", got)
		}
	})
}

func TestAMistakeOfTheConnectionIsExplained(t *testing.T) {
	simulate(t, func(w *world) {
		w.Std = func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }
		c := w.greet(wide)
		c.post("/std")
		c.expect("")
		c.cancel(3)
		c.expect("GOAWAY 1 PROTOCOL_ERROR; closed")
		w.log.Await(t, "a stream that the client has not opened")

		deaf := w.greet(wide)
		deaf.Stall()
		for i := 0; i < 200 && !strings.Contains(w.log.String(), "does not read"); i++ {
			for range 100 {
				_ = deaf.WritePing(false, [8]byte{})
			}
			deaf.get("/ok")
			deaf.flush()
			w.Advance(time.Second / 2)
			w.Advance(time.Second / 2)
		}
		if deaf.Unstall(); !deaf.Closed() {
			t.Error("a client that reads nothing may queue answers without end")
		}
	})
}
