package http2_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestAResponseKeepsToBothWindows(t *testing.T) {
	simulate(t, func(w *world) {
		w.writes(first, http1.Response{Part: http1.Last, Body: make([]byte, 99_997), Header: []http1.Field{{Name: "X", Value: "y"}}})
		c := w.connect()
		c.out.WriteString(http2.ClientPreface)
		c.setWindow(10)
		c.get("/conn")
		c.expect("1: 200 10B")
		c.setWindow(0)
		_ = c.WriteWindowUpdate(1, 15)
		c.expect("1: 5B")
		c.setWindow(wide)
		c.expect("1: 65520B")
		c.get("/ok")
		c.get("/reply")
		c.expect("3: 200; 5: 200 end")
		_ = c.WriteWindowUpdate(0, 34_467)
		c.expect("1: 34465B trailers end; 3: 2B end")
		w.closedWith(nil, nil, nil)
	})
}

// pours makes /conn write for as long as its stream is writable, and returns how much that has been.
func (w *world) pours() (written *int) {
	written = new(int)
	w.Writable = func(c fixture.Conn) (err error) {
		for ; c.Writable() && err == nil && *written < 1<<20; *written += 1 << 10 {
			err = c.Write(http1.Response{Part: http1.More, Body: make([]byte, 1<<10)})
		}
		return err
	}
	w.Conn = func(c fixture.Conn, _ http1.Request) error {
		_ = c.Write(http1.Response{Part: http1.First})
		return w.Writable(c)
	}
	return written
}

func TestWatermarksFollowTheWindowAndTheSocket(t *testing.T) {
	simulate(t, func(w *world) {
		written, c := w.pours(), w.greet(0)
		step := func(frames string, kib int) {
			t.Helper()
			if c.expect(frames); *written != kib<<10 {
				t.Fatalf("%d KiB are written, want %d", *written>>10, kib)
			}
		}
		c.get("/conn")
		step("1: 200", 65)
		c.works()
		_ = c.WriteWindowUpdate(1, 33<<10)
		step("1: 33792B", 65)
		_ = c.WriteWindowUpdate(1, 1<<10)
		step("1: 1024B", 99)
		c.Stall()
		_ = c.WriteWindowUpdate(1, wide)
		step("", 164)
		c.Unstall()
		step("1: 1013760B", 1024)
	})
}

func TestABodyIsInvitedAsItIsRead(t *testing.T) {
	simulate(t, func(w *world) {
		reads := make(chan int64)
		w.Std = func(_ http.ResponseWriter, r *http.Request) {
			for n := range reads {
				_, _ = io.CopyN(io.Discard, r.Body, n)
			}
		}
		defer close(reads)
		c := w.greet(wide)
		c.data(c.post("/std"), 128<<10, false)
		c.expect("")
		c.works()
		reads <- 128<<10 + 1
		synctest.Wait()
		c.expect("1: +1048576")
		c.data(1, 1, false)
		c.flush()
		c.data(c.post("/std"), 128<<10+1, false)
		c.expect("5: FLOW_CONTROL_ERROR")
	})
}

func TestABodyIsInvitedBehindOutputThatHasBackedUp(t *testing.T) {
	simulate(t, func(w *world) {
		w.Stage = func(c fixture.Conn, r http1.Request) error {
			if !r.BodyPending() {
				return nil
			}
			_ = c.Write(http1.Response{Part: http1.First, Body: make([]byte, 100_000)})
			return http1.NeedBody
		}
		w.Open = pausesFor(time.Second)
		c := w.greet(0)
		c.data(c.post("/conn"), 128<<10, false)
		c.expect("")
		w.Advance(time.Second)
		c.expect("1: 200 +1048576")
	})
}

func TestSmallResponsesOvertakeALargeOne(t *testing.T) {
	simulate(t, func(w *world) {
		w.writes(sized(8 << 20))
		c := w.greet(wide)
		c.Stall()
		c.get("/conn")
		c.get("/conn")
		c.flush()
		for range 100 {
			c.get("/ok")
		}
		c.flush()
		c.Unstall()
		var sent [2]int
		c.frames(func(f http2.Frame) {
			if f, ok := f.(*http2.DataFrame); ok && f.StreamID <= 3 {
				sent[f.StreamID/2] += len(f.Data())
			} else if ok && sent[0]+sent[1] > 256<<10 {
				t.Fatalf("stream %d has waited for %v bytes", f.StreamID, sent)
			}
			if lead := sent[0] - sent[1]; max(lead, -lead) > 256<<10 {
				t.Fatalf("the large ones have sent %v", sent)
			}
		})
		if w.Live.Load() != 0 || sent != [2]int{8 << 20, 8 << 20} {
			t.Errorf("%d are open, after %v", w.Live.Load(), sent)
		}
	})
}

func TestTheBudgetDropsStreamsAndKeepsTheirConnection(t *testing.T) {
	const limit = 8 << 20
	upload := func(c *client, path string) { c.data(c.post(path), 128<<10, false) }
	type testCase struct {
		start func(*world, *client)
		want  string
	}
	each(t, map[string]testCase{
		"bodies": {func(_ *world, c *client) { upload(c, "/conn") }, " 503"},
		"paused": {func(w *world, c *client) {
			w.Open = func(c fixture.Conn) error { c.Pause(); return nil }
			upload(c, "/conn")
		}, " 503"},
		"waiting": {func(w *world, c *client) {
			w.writes(sized(1 << 17))
			c.setWindow(wide)
			c.Stall()
			c.get("/conn")
			upload(c, "/ok")
		}, " REFUSED_STREAM"},
		"responses": {func(w *world, c *client) { w.writes(sized(200_000)); c.get("/conn") }, " ENHANCE_YOUR_CALM"},
		"large":     {func(w *world, c *client) { w.writes(sized(1 << 20)); c.get("/conn") }, " 503"},
	}, func(w *world, tc testCase) {
		c := w.greet(0)
		for range 100 {
			tc.start(w, c)
			c.flush()
			w.Advance(10 * time.Millisecond)
			if used := w.Server.Stats().Memory.Used; used > limit*3/2 {
				w.t.Fatalf("%d bytes are held", used)
			}
		}
		c.Unstall()
		if got := c.take(); !strings.Contains(got, tc.want) || c.Closed() {
			w.t.Fatalf("got %s", got)
		}
		for id := uint32(1); id <= c.last; id += 2 {
			c.cancel(id)
		}
		c.take()
		w.Open = nil
		if c.works(); w.Server.Stats().Memory.Used != 0 {
			w.t.Errorf("%d bytes are held for no stream", w.Server.Stats().Memory.Used)
		}
	}, fmt.Sprint("MAX_BUFFERED=", limit))
}

func TestUploadsTakeTurnsInASmallBudget(t *testing.T) {
	body := bytes.Repeat([]byte("x"), 3<<20)
	hooks := echoes()
	hooks.Conn = func(c fixture.Conn, r http1.Request) error {
		return c.Write(http1.Text(200, fmt.Sprint(len(r.Body()))))
	}
	w := serve(t, hooks, "MAX_BUFFERED=16MiB").way("h2c")
	results := make(chan string)
	for range 12 {
		go func() { results <- w.exchange("POST", "/conn", bytes.NewReader(body), nil) }()
	}
	served := 0
	for range 12 {
		if got := <-results; strings.Contains(got, "3145728") {
			served++
		} else if !strings.HasPrefix(got, "503") {
			t.Error(got)
		}
	}
	if served == 0 {
		t.Error("none was served")
	}
}

func TestAWriteThatOverflowsTheSocketEndsEveryStream(t *testing.T) {
	long := []http1.Field{{Name: "X-Long", Value: strings.Repeat("x", 60<<10)}}
	each(t, map[string][]http1.Response{
		"head":     {{Header: long, Body: make([]byte, 1<<20)}},
		"hints":    {{Status: 103, Header: long}, sized(1)},
		"trailers": {{Part: http1.First}, {Part: http1.Last, Header: long}},
	}, func(w *world, parts []http1.Response) {
		var failed error
		w.Conn = func(c fixture.Conn, _ http1.Request) error {
			c.After(time.Second, func(c fixture.Conn) error { failed = cmp.Or(failed, writeAll(c, parts...)); return nil })
			c.Ref()
			return nil
		}
		c := w.greet(wide)
		for range 5 {
			c.get("/conn")
		}
		c.post("/std")
		c.post("/conn")
		c.flush()
		c.Stall()
		w.Advance(time.Second)
		if c.expect("aborted"); !errors.Is(failed, loop.ErrClosed) || w.Live.Load() != 0 {
			w.t.Errorf("the write gave %v, and %d handlers are open", failed, w.Live.Load())
		}
	}, "MAX_WRITE_BUFFER=128KiB", "MAX_STREAMS=8")
}

func TestAnEndlessWriterIsStoppedThoughHEADNeverFillsItsOutput(t *testing.T) {
	simulate(t, func(w *world) {
		w.Conn = func(c fixture.Conn, _ http1.Request) (err error) {
			for err = c.Write(first); c.Writable(); {
				err = c.Write(http1.Response{Part: http1.More, Body: make([]byte, 64<<10)})
			}
			return err
		}
		c := w.greet(wide)
		c.open("HEAD", "/conn", true)
		c.expect("1: 200 end")
		w.closedWith(nil)
	})
}
