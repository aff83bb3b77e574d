package http2_test

import (
	"context"
	"io"
	"net/http"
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

func TestEachWaitHasItsTimeout(t *testing.T) {
	const slowHead, slowBody = "GOAWAY 0 ENHANCE_YOUR_CALM; closed", "1: 408 16B end"
	type testCase struct {
		start func(*world, *client)
		after time.Duration
		want  string
	}
	each(t, map[string]testCase{
		"idle":           {func(*world, *client) {}, 2*time.Minute - time.Minute/2, warning},
		"idle, pinged":   {func(_ *world, c *client) { _ = c.WritePing(false, [8]byte{}) }, 2*time.Minute - time.Minute/2, warning},
		"idle again":     {func(_ *world, c *client) { c.works() }, 2 * time.Minute, warning},
		"half a head":    {func(_ *world, c *client) { c.get("/ok"); c.out.Truncate(12) }, 10 * time.Second, slowHead},
		"continuation":   {func(_ *world, c *client) { _ = c.WriteHeaders(http2.HeadersFrameParam{StreamID: 1}) }, 10 * time.Second, slowHead},
		"small body":     {func(_ *world, c *client) { c.post("/conn", "content-length", "5") }, 30 * time.Second, slowBody},
		"collected body": {func(_ *world, c *client) { c.post("/conn") }, 30 * time.Second, slowBody},
		"streamed body":  {func(_ *world, c *client) { c.post("/std") }, 30 * time.Second, slowBody},
		"trickled body": {func(w *world, c *client) {
			c.post("/conn")
			for _, n := range []int{16 << 10, 16 << 10, 100} {
				c.flush()
				w.Advance(20 * time.Second)
				c.data(1, n, false)
			}
		}, 10 * time.Second, slowBody},
		"route":     {func(_ *world, c *client) { c.get("/timed") }, time.Minute, "1: 504 16B end"},
		"no window": {func(w *world, c *client) { w.writes(sized(101)); c.get("/conn") }, 2 * time.Minute, "1: CANCEL"},
		"set by a handler": {func(w *world, c *client) {
			w.Conn = func(c fixture.Conn, _ http1.Request) error {
				c.SetIdle(loop.WriteIdle, time.Hour)
				return c.Write(first)
			}
			c.get("/conn")
		}, time.Hour, "1: CANCEL"},
		"not reading": {func(w *world, c *client) { w.writes(sized(1 << 20)); c.Stall(); c.setWindow(wide); c.get("/conn") }, 2 * time.Minute, "aborted"},
	}, func(w *world, tc testCase) {
		w.Blocking = func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			<-ctx.Done()
			return sized(0), ctx.Err()
		}
		c := w.greet(100)
		w.Advance(time.Minute / 2)
		tc.start(w, c)
		c.take()
		w.Advance(tc.after - 10*time.Millisecond)
		c.expect("")
		w.Advance(20 * time.Millisecond)
		c.expect(tc.want)
	})
}

func TestAConnectionThatNeverBeginsIsClosed(t *testing.T) {
	each(t, map[string]string{"silent": "", "half a preface": "PRI * ", "no settings": http2.ClientPreface}, func(w *world, sent string) {
		c := w.connect()
		c.out.WriteString(sent)
		c.flush()
		if w.Advance(10*time.Second - 1); c.Closed() {
			w.t.Error("closed early")
		}
		if w.Advance(time.Millisecond); !c.Closed() {
			w.t.Error("still open")
		}
	})
}

func TestASlowHandlerAndASlowReaderAreLeftAlone(t *testing.T) {
	simulate(t, func(w *world) {
		_, release := w.blocks()
		w.writes(sized(30))
		w.Std = func(_ http.ResponseWriter, r *http.Request) { time.Sleep(30 * time.Minute); _, _ = io.ReadAll(r.Body) }
		c := w.greet(0)
		c.get("/blocking")
		c.get("/conn")
		c.post("/std")
		c.expect("3: 200")
		for range 29 {
			w.Advance(time.Minute)
			_ = c.WriteWindowUpdate(3, 1)
			c.expect("3: 1B")
		}
		w.Advance(time.Minute + 20*time.Second)
		release()
		synctest.Wait()
		_ = c.WriteWindowUpdate(3, 1)
		c.data(5, 0, true)
		c.expect("1: 200 end; 3: 1B end; 5: 200 end")
	})
}

func TestReadIdleIsForEachStreamAndThenTheConnection(t *testing.T) {
	simulate(t, func(w *world) {
		c := w.greet(wide)
		c.post("/conn")
		c.post("/conn")
		for _, want := range []string{"", "3: CANCEL", ""} {
			c.data(1, 1, false)
			c.flush()
			w.Advance(3 * time.Second)
			c.expect(want)
		}
		c.data(1, 0, true)
		c.expect("1: 200 3B end")
		w.closedWith(loop.ErrIdle, nil)
		w.Advance(5 * time.Second)
		c.expect(warning)
		w.Advance(time.Second)
		c.expect("GOAWAY 3 NO_ERROR; closed")
	}, "READ_IDLE=5s")
}

func TestADrainServesWhatWasOnItsWay(t *testing.T) {
	simulate(t, func(w *world) {
		_, release := w.blocks()
		warned := 0
		w.Hooks.Shutdown = func(fixture.Conn) error { warned++; return nil }
		c, idle, deaf, fresh := w.greet(0), w.greet(0), w.greet(0), w.connect()
		silent := w.connect()
		c.get("/blocking")
		c.get("/ok")
		c.post("/conn")
		c.expect("3: 200")
		w.Network.Shutdown()
		c.expect(warning)
		c.works()
		c.confirm()
		c.get("/ok")
		c.expect("GOAWAY 7 NO_ERROR; 9: REFUSED_STREAM")
		idle.confirm()
		idle.expect(warning + " GOAWAY 0 NO_ERROR; closed")
		fresh.out.WriteString(http2.ClientPreface)
		_ = fresh.WriteSettings()
		fresh.get("/ok")
		fresh.expect(warning + "; 1: 200 2B end")
		w.Advance(time.Second)
		silent.expect("closed")
		deaf.expect(warning + " GOAWAY 0 NO_ERROR; closed")

		release()
		synctest.Wait()
		c.data(5, 3, true)
		c.setWindow(wide)
		c.expect("GOAWAY 7 NO_ERROR; 1: 200 end; 3: 2B end; 5: 200 3B end; closed")
		testkit.Must(t, w.Wait())
		if warned != 4 || strings.Contains(w.log.String(), "discarded") {
			t.Errorf("%d streams had OnShutdown", warned)
		}
	})
}

func TestShutdownAbortsTheStreamsThatOutlastIt(t *testing.T) {
	simulate(t, func(w *world) {
		w.Blocking = func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			<-ctx.Done()
			return sized(0), ctx.Err()
		}
		c := w.greet(0)
		c.get("/blocking")
		c.get("/ok")
		c.flush()
		err := w.Wait()
		if err == nil || !strings.Contains(err.Error(), "aborted 1 connections") || !c.Aborted() || w.Live.Load() != 0 {
			t.Errorf("got %v, with %d handlers open", err, w.Live.Load())
		}
	})
}

func TestConnectionCloseInAResponseDrainsTheConnection(t *testing.T) {
	simulate(t, func(w *world) {
		w.writes(http1.Response{Header: []http1.Field{{Name: "Connection", Value: "close"}}})
		c := w.greet(wide)
		c.post("/reply")
		c.get("/conn")
		c.expect(warning + "; 3: 200 end")
		c.confirm()
		c.data(1, 1, true)
		c.expect("GOAWAY 3 NO_ERROR GOAWAY 3 NO_ERROR; 1: 200 1B end; closed")
	})
}

func TestAStreamThatWaitsItsTurnHasNotStalled(t *testing.T) {
	simulate(t, func(w *world) {
		w.writes(sized(1 << 20))
		c := w.connect()
		c.out.WriteString(http2.ClientPreface)
		c.setWindow(wide)
		for range 4 {
			c.get("/conn")
		}
		c.take()
		for range 8 {
			w.Advance(time.Minute)
			_ = c.WriteWindowUpdate(0, 16<<10)
			if got := c.take(); !strings.HasSuffix(got, ": 16384B") || strings.Contains(got, ";") {
				t.Fatalf("got %q", got)
			}
		}
		w.Advance(2*time.Minute + time.Second)
		c.expect("1: CANCEL; 3: CANCEL; 5: CANCEL; 7: CANCEL")
	})
}

func TestAClientThatHasLeftIsSentNothingMore(t *testing.T) {
	simulate(t, func(w *world) {
		c := w.greet(1 << 20)
		c.works()
		c.CloseWrite()
		c.expect("closed")
	})
}
