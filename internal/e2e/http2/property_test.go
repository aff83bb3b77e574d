package http2_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

var seeds = flag.Uint64("seeds", 60, "how many random clients to run")

// A randomClient keeps to the protocol, and checks that the server does.
type randomClient struct {
	*client
	*rand.Rand
	streams  []*randomStream
	window   int   // what the server may send on the connection
	bases    []int // the same for a new stream: the setting that it has acknowledged, and any since
	stalled  bool
	troubled bool // the server has reason to give up on streams
}

type randomStream struct {
	id                         uint32
	sent, received             int
	allowed, window            int // what the client may send, and the server beyond the base
	ended, over, broken, fails bool
}

// Each route echoes, so a response that ends has the size of its request.
func TestRandomClientsGetTheirAnswersAndLeaveNothing(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			budget := []string{"1GiB", "1GiB", "1MiB"}[seed%3]
			simulate(t, func(w *world) {
				w.Blocking = func(_ context.Context, r http1.Request) (http1.Response, error) {
					time.Sleep(5 * time.Millisecond)
					return http1.Response{Body: r.Body()}, nil
				}
				w.Std = func(w http.ResponseWriter, r *http.Request) {
					_ = http.NewResponseController(w).EnableFullDuplex()
					if _, err := io.Copy(w, r.Body); err != nil {
						panic(http.ErrAbortHandler)
					}
				}
				w.Stage = misbehave
				c := &randomClient{client: w.connect(), Rand: rand.New(rand.NewPCG(seed, 0)), window: 65535, bases: []int{65535, 65535}, troubled: budget != "1GiB"}
				c.out.WriteString(http2.ClientPreface)
				_ = c.WriteSettings()
				for range 400 {
					c.step(w)
				}
				if seed%5 == 0 {
					c.look()
					w.Network.Shutdown()
				}
				if seed%4 != 0 { // or else it leaves in the midst of it all
					c.finish(w)
				}
			}, "MAX_STREAMS=12", "MAX_BUFFERED="+budget)
		})
	}
}

func misbehave(c fixture.Conn, r http1.Request) error {
	switch string(r.RawQuery()) {
	case "panic":
		panic(errBroken)
	case "abort":
		c.Abort(errBroken)
	case "pause":
		return pausesFor(7 * time.Millisecond)(c)
	case "await":
		if r.Values().Value(errBroken) == nil {
			r.SetValue(errBroken, true)
			return c.Await(func(context.Context) error { time.Sleep(time.Millisecond); return nil }, func(fixture.Conn, error) error { return nil })
		}
	}
	return nil
}

func (c *randomClient) size() int { return c.IntN(1 << (1 + c.IntN(18))) }

func (c *randomClient) step(w *world) {
	op := c.IntN(40)
	if op < 4 || len(c.streams) == 0 {
		path := []string{"/conn", "/reply", "/blocking", "/std", "/api/wrapped"}[c.IntN(5)]
		query := []string{"", "", "", "", "pause", "await", "panic", "abort"}[c.IntN(8)]
		s := &randomStream{id: c.post(path + "?" + query), allowed: 128 << 10, fails: query == "panic" || query == "abort"}
		c.streams = append(c.streams, s)
		return
	}
	switch s, n := c.streams[len(c.streams)-1-c.IntN(min(len(c.streams), 10))], c.size(); {
	case op < 20 && !s.ended && !s.over:
		n, s.ended = min(n, s.allowed), c.IntN(3) == 0
		c.data(s.id, n, s.ended)
		s.sent, s.allowed = s.sent+n, s.allowed-n
	case op < 24:
		_, _ = c.WriteWindowUpdate(s.id, uint32(n+1)), c.WriteWindowUpdate(0, uint32(n+1))
		s.window, c.window = s.window+n+1, c.window+n+1
	case op == 24:
		c.cancel(s.id)
		s.over = true
	case op == 25:
		c.resize(n)
	case op == 26:
		if c.stalled = !c.stalled; c.stalled {
			c.Stall()
		} else {
			c.Unstall()
		}
	case op < 30:
		w.Advance(time.Duration(c.IntN(10)) * time.Millisecond)
	case op < 33 && c.out.Len() > 0:
		c.Send(string(c.out.Next(1 + c.IntN(c.out.Len()))))
	default:
		c.look()
	}
}

func (c *randomClient) resize(base int) {
	c.setWindow(uint32(base))
	c.bases = append(c.bases, base)
}

func (c *randomClient) look() {
	c.frames(func(f http2.Frame) {
		// Until it acknowledges a setting, the server has not read it, as when the budget holds its socket.
		if f, ok := f.(*http2.SettingsFrame); ok && f.IsAck() {
			c.bases = c.bases[1:]
		}
		if f.Header().StreamID == 0 {
			return
		}
		s := c.streams[f.Header().StreamID/2]
		switch f := f.(type) {
		case *http2.MetaHeadersFrame:
			s.broken = f.PseudoValue("status") != "200"
		case *http2.DataFrame:
			n := len(f.Data())
			s.received, s.window, c.window = s.received+n, s.window-n, c.window-n
			if n > 0 && min(c.bases[0]+s.window, c.window) < 0 {
				c.t.Fatalf("past a window: %+v from %d, and %d", *s, c.bases, c.window)
			}
		case *http2.WindowUpdateFrame:
			s.allowed += int(f.Increment)
		case *http2.RSTStreamFrame:
			s.broken, s.over = s.broken || !s.over && f.ErrCode != http2.ErrCodeRefusedStream, true
		}
		if f, ok := f.(interface{ StreamEnded() bool }); ok && f.StreamEnded() {
			if s.over = true; !s.broken && (!s.ended || s.received != s.sent) {
				c.t.Fatalf("a wrong answer: %+v", *s)
			}
		}
		if s.broken && !s.fails && !c.troubled {
			c.t.Fatalf("%v for %+v", f, *s)
		}
	})
}

func (c *randomClient) finish(w *world) {
	c.Unstall()
	c.look()
	c.resize(wide)
	_ = c.WriteWindowUpdate(0, wide)
	c.window += wide
	for _, s := range c.streams {
		if !s.ended && !s.over {
			c.data(s.id, 0, true)
			s.ended = true
		}
	}
	for range 12 {
		c.look()
		w.Advance(time.Second)
	}
	for _, s := range c.streams {
		if !s.over && (!c.troubled || !c.Closed()) {
			c.t.Errorf("no answer: %+v", *s)
		}
	}
	if stats := w.Server.Stats(); w.Live.Load() != 0 || stats.Memory.Used != 0 {
		c.t.Errorf("%d handlers and %d bytes are left", w.Live.Load(), stats.Memory.Used)
	}
}
