package defaults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const shutdownTimeout = 4 * time.Second

func storesSlowly(stored *atomic.Int32) *Hooks {
	return &Hooks{Store: func(ctx context.Context, _ string) error {
		select {
		case <-time.After(900 * time.Millisecond):
			stored.Add(1)
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

func TestAShutdownSaysWhatItDropped(t *testing.T) {
	var stored atomic.Int32
	simulate(t, storesSlowly(&stored), func(w world) {
		p, begin := w.store(), time.Now()
		p.Send(strings.Repeat("x\n", 10))
		err := w.Wait()
		equal(t, "the time", time.Since(begin), shutdownTimeout)
		equal(t, "stored", stored.Load(), 4)
		equal(t, "reset", p.Aborted(), true)
		equal(t, "the error", fmt.Sprint(err),
			"aborted 1 connections, with 10 bytes of input unhandled, 0 bytes of output unsent and 1 calls unfinished: loop: shutdown timed out")
	})
}

// Such a peer has no reply to tell it how far the server got.
func TestAShutdownHearsOutAOneWayPeer(t *testing.T) {
	for _, dial := range []func(world) net.Conn{
		func(w world) net.Conn { return w.store().Conn() },
		func(w world) net.Conn { return w.secure() },
	} {
		var stored atomic.Int32
		simulate(t, storesSlowly(&stored), func(w world) {
			c := dial(w)
			w.send(c, "a\n")
			w.Shutdown()
			w.send(c, "b\n")
			w.Advance(time.Second)
			w.send(c, "c\n")
			testkit.Must(w.t, w.Wait())
			equal(w.t, "stored", stored.Load(), 3)
			_, err := c.Read(make([]byte, 1))
			equal(w.t, "the end", err, io.EOF)
		})
	}
}

func TestAShutdownCountsTheDatagramsThatItDrops(t *testing.T) {
	var stored atomic.Int32
	simulate(t, storesSlowly(&stored), func(w world) {
		p := w.DialTo(w.Server.InboxAddr())
		for range 100 {
			p.Send("x\n")
		}
		equal(t, "timed out", errors.Is(w.Wait(), loop.ErrShutdownTimeout), true)
		equal(t, "discarded", w.Server.Stats().Listeners["inbox"].Discarded.Input, int64(2*(99-stored.Load())))
	})
}

func TestAShutdownWaitsForAUDPHandler(t *testing.T) {
	reply := func(c Conn) error { return c.Write([]byte("owed")) }
	byRef := func(f func(Conn)) func(Conn) error {
		return func(c Conn) error {
			ref := c.Ref()
			time.AfterFunc(2*time.Second, func() { _ = ref.Do(f) })
			return nil
		}
	}
	for name, c := range map[string]struct {
		answer func(Conn) error
		takes  time.Duration
	}{
		"at once":           {reply, 0},
		"from a timer":      {func(c Conn) error { c.After(1990*time.Millisecond, reply); return nil }, 2 * time.Second},
		"a Ref, and Finish": {byRef(func(c Conn) { _ = reply(c); c.Finish() }), 2 * time.Second},
		"a Ref taken late": {func(c Conn) error {
			time.AfterFunc(2*time.Second, func() { _ = c.Ref().Do(func(c Conn) { _ = reply(c); c.Finish() }) })
			return nil
		}, 2 * time.Second},
		"a Ref alone": {byRef(func(c Conn) { _ = reply(c) }), shutdownTimeout - time.Second},
	} {
		hooks := &Hooks{Shutdown: func(Conn) error { return nil }, Message: func(conn Conn, _ string) error { return c.answer(conn) }}
		simulate(t, hooks, func(w world) {
			p, begin := w.DialTo(w.Server.DatagramsAddr()), time.Now()
			p.Send("ask\n")
			testkit.Must(w.t, w.Wait())
			p.Expect("owed\n")
			equal(w.t, name, time.Since(begin), c.takes)
		})
	}
}

func TestRunReturnsThoughTheLogIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := stuckLog{"shutting down", make(chan struct{})}
		n := looptest.Start(t, New, config(new(Hooks), log.logger()))
		begin := time.Now()
		equal(t, "timed out", errors.Is(n.Wait(), loop.ErrShutdownTimeout), true)
		equal(t, "the time", time.Since(begin), shutdownTimeout+4*time.Second)
		close(log.freed)
		<-n.Server.Done()
	})
}

func TestDialInAConstructorOfLoopState(t *testing.T) {
	closed := make(chan error, 1)
	hooks := &Hooks{Link: func(l loop.Loop, d Dialer) {
		c := d.Dial(l, "db:1", Upstream{func(_ Conn, cause error) { closed <- cause }})
		testkit.Must(t, c.Write([]byte("hello")))
	}}
	simulate(t, hooks, func(w world) { w.Accept("db:1").Expect("hello\n") })
	equal(t, "OnCloses", len(closed), 1)
	closed = make(chan error, 1)

	s, err := New(config(hooks, testkit.NewLog(t).Logger()))
	testkit.Must(t, err)
	testkit.Must(t, s.Shutdown(t.Context()))
	equal(t, "the cause without a start", testkit.Receive(t, "OnClose", closed), loop.ErrShutdown)
}

func TestDialingAgainFromATaskDoesNotSpinInAShutdown(t *testing.T) {
	var dials atomic.Int32
	var dial func()
	hooks := storesSlowly(new(atomic.Int32))
	hooks.Link = func(l loop.Loop, d Dialer) {
		dial = func() {
			if dials.Add(1) < 1000 {
				_ = l.Execute(func() { d.Dial(l, "bad://address", Upstream{func(Conn, error) { dial() }}) })
			}
		}
	}
	simulate(t, hooks, func(w world) {
		w.store().Send("x\n")
		w.Shutdown()
		dial()
		testkit.Must(t, w.Wait())
		if n := dials.Load(); n < 3 || n > 20 {
			t.Errorf("%d dials", n)
		}
	})
}

func TestDialingAgainFromOnCloseDoesNotSpin(t *testing.T) {
	for _, addr := range []string{"db:1", "bad://address"} {
		var dials atomic.Int32
		simulate(t, &Hooks{Link: func(l loop.Loop, d Dialer) {
			var dial func(Conn, error)
			dial = func(Conn, error) {
				if dials.Add(1) < 1000 {
					d.Dial(l, addr, Upstream{dial})
				}
			}
			dial(Conn{}, nil)
		}}, func(w world) {
			if addr == "db:1" {
				w.Accept(addr)
			}
			w.Advance(time.Second)
			begin := time.Now()
			testkit.Must(t, w.Wait())
			equal(t, "the time", time.Since(begin), 0)
			if n := dials.Load(); n < 3 || n > 20 {
				t.Errorf("%s: %d dials", addr, n)
			}
		})
	}
}
