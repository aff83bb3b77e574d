package defaults

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func sayAndClose(c Conn, line string) error {
	defer c.Close(nil)
	return c.Write([]byte(line))
}

func TestAClosingConnectionWaitsForAPeerThatPauses(t *testing.T) {
	simulate(t, &Hooks{Message: sayAndClose}, func(w world) {
		p := w.lines()
		p.Stall()
		p.Send("last\n")
		w.Advance(119 * time.Second)
		p.Unstall()
		p.Expect("last\n")
		p.ExpectEOF()
	})
}

func TestAHalfCloseDoesNotCutAStream(t *testing.T) {
	s := listen(t, streams(10<<10))
	c := testkit.Dial(t, s.LinesAddr())
	c.Send("get\n")
	c.CloseWrite()
	equal(t, "bytes", len(c.Rest()), 10<<20)
}

func TestReadIdleDoesNotCutAStream(t *testing.T) {
	simulate(t, streams(1<<10), func(w world) {
		p := w.watched()
		p.Stall()
		p.Send("get\n")
		w.Advance(10 * time.Second)
		p.Unstall()
		equal(t, "bytes", len(p.Output()), 1<<20)
		p.ExpectEOF()
	})
}

// The FIN and the task reach the loop in one turn, and the FIN is read first.
func TestAHalfCloseDoesNotDropWhatARefHasAccepted(t *testing.T) {
	busy, sent, refs := make(chan struct{}), make(chan struct{}), make(chan loop.Ref[[]byte], 1)
	s := listen(t, &Hooks{Message: func(c Conn, _ string) error {
		refs <- c.Ref()
		return c.Loop().Execute(func() { close(busy); <-sent })
	}})
	c := testkit.Dial(t, s.LinesAddr())
	c.Send("get\n")
	testkit.Receive(t, "the loop", busy)
	c.CloseWrite()
	err := (<-refs).Send([]byte("accepted"))
	close(sent)
	testkit.Must(t, err)
	equal(t, "the output", c.Rest(), "accepted\n")
}

func TestATaskThatPausesInADrainCanResume(t *testing.T) {
	simulate(t, &Hooks{Message: func(c Conn, _ string) error {
		c.Finish()
		return c.Ref().Do(func(c Conn) {
			c.Pause()
			time.AfterFunc(time.Second, func() { _ = c.Ref().Do(Conn.Resume) })
		})
	}}, func(w world) {
		p := w.lines()
		p.Send("x\n")
		equal(t, "closed while paused", p.Closed(), false)
		w.Advance(time.Second)
		p.ExpectEOF()
	})
}

func TestAFullPoolHoldsTheConnection(t *testing.T) {
	const clients = 100
	var stored atomic.Int32
	simulate(t, &Hooks{Store: func(context.Context, string) error {
		time.Sleep(10 * time.Second)
		stored.Add(1)
		return nil
	}}, func(w world) {
		var peers []*looptest.Peer
		for range clients {
			p := w.store()
			p.Send("a\nb\n")
			p.CloseWrite()
			peers = append(peers, p)
		}
		w.Advance(clients * 10 * time.Second)
		equal(t, "stored", stored.Load(), 2*clients)
		for _, p := range peers {
			p.ExpectEOF()
		}
	})
}

func TestWhatIsDiscardedShows(t *testing.T) {
	errStore := errors.New("the disk is full")
	failing := &Hooks{Store: func(context.Context, string) error { return errStore }}
	for name, c := range map[string]struct {
		hooks    *Hooks
		listener string
		act      func(world) *looptest.Peer
		lost     admin.Discards
		cause    error
	}{
		"output at close_timeout": {&Hooks{Message: sayAndClose}, "lines", func(w world) *looptest.Peer {
			p := w.lines()
			p.Stall()
			p.Send("last\n")
			w.Advance(121 * time.Second)
			return p
		}, admin.Discards{Count: 1, Output: 5}, loop.ErrCloseTimeout},
		"output at an abort": {&Hooks{Message: func(c Conn, _ string) error {
			defer c.Abort(errStore)
			return c.Write(kilobyte)
		}}, "lines", func(w world) *looptest.Peer {
			p := w.lines()
			p.Send("x\n")
			return p
		}, admin.Discards{Count: 1, Output: 1024}, errStore},
		"a Ref's message at an error": {&Hooks{Message: func(c Conn, line string) error {
			return errors.Join(c.Write([]byte(line)), c.Ref().Send(kilobyte), errStore)
		}}, "lines", func(w world) *looptest.Peer {
			p := w.lines()
			p.Send("x\n")
			return p
		}, admin.Discards{Count: 1}, errStore},
		"input behind an error": {failing, "store", func(w world) *looptest.Peer {
			p := w.store()
			p.Send("a\nbehind\n")
			return p
		}, admin.Discards{Count: 1, Input: 7}, errStore},
		"half a message at read_idle": {new(Hooks), "watched", func(w world) *looptest.Peer {
			p := w.watched()
			p.Send("half")
			w.Advance(3 * time.Second)
			return p
		}, admin.Discards{Count: 1, Input: 4}, loop.ErrIdle},
		"half a message at a shutdown": {new(Hooks), "lines", func(w world) *looptest.Peer {
			p := w.lines()
			p.Send("whole\nhalf")
			p.Expect("whole\n")
			w.Shutdown()
			return p
		}, admin.Discards{Count: 1, Input: 4}, loop.ErrShutdown},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.hooks, func(w world) {
				equal(t, "reset", c.act(w).Aborted(), true)
				w.logged(fmt.Sprintf("input_bytes=%d output_bytes=%d ", c.lost.Input, c.lost.Output))
				_, line, _ := strings.Cut(w.log.String(), "discarded data")
				equal(t, "the cause is logged", strings.Contains(line, fmt.Sprintf("error=%q", c.cause)), true)
				equal(t, "the metric", w.Server.Stats().Listeners[c.listener].Discarded, c.lost)
			})
		})
	}
}

func TestAMessageThatFailsDoesNotPassForStored(t *testing.T) {
	simulate(t, &Hooks{Store: func(context.Context, string) error { return errors.New("the disk is full") }}, func(w world) {
		p := w.store()
		p.Send("only\n")
		equal(t, "reset", p.Aborted(), true)

		c := w.secure()
		w.send(c, "only\n")
		_, err := c.Read(make([]byte, 1))
		equal(t, "reset under TLS", errors.Is(err, syscall.ECONNRESET), true)
	})
}

func TestUndecodableInputResetsOnlyAPeerThatExpectsNoReply(t *testing.T) {
	long, quiet := strings.Repeat("x", 70<<10)+"\n", func(Conn, string) error { return nil }
	for name, c := range map[string]struct {
		hooks *Hooks
		dial  func(world) *looptest.Peer
		input string
		reset bool
	}{
		"a Serve with no result":   {new(Hooks), world.store, long, true},
		"a handler that is silent": {&Hooks{Message: quiet}, world.lines, "a\n" + long, true},
		"a handler that answers":   {new(Hooks), world.lines, "a\n" + long, false},
	} {
		simulate(t, c.hooks, func(w world) {
			p := c.dial(w)
			p.Send(c.input)
			equal(w.t, name, [2]bool{p.Closed(), p.Aborted()}, [2]bool{true, c.reset})
			w.logged("discarded data")
		})
	}
}

func TestSuppressedLinesAreCounted(t *testing.T) {
	burst := &Hooks{Message: func(c Conn, _ string) error {
		for range 25 {
			c.Report("failed", errors.New("again"))
		}
		return nil
	}}
	for name, then := range map[string]func(world){
		"soon":    func(w world) { w.Advance(time.Second) },
		"at exit": func(w world) { w.Shutdown(); equal(w.t, "stopped", w.Stopped(), true) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, burst, func(w world) {
				w.lines().Send("x\n")
				then(w)
				w.logged("suppressed=15")
			})
		})
	}
}

func TestTimersHaveALimit(t *testing.T) {
	var fired atomic.Int32
	simulate(t, &Hooks{Message: func(c Conn, line string) error {
		for range 1<<16 + len(line) {
			c.After(time.Second, func(Conn) error { fired.Add(1); return nil })
		}
		return nil
	}}, func(w world) {
		within, past := w.lines(), w.lines()
		within.Send("\n")
		past.Send("1\n")
		equal(t, "the one within it closed", within.Closed(), false)
		equal(t, "the one past it reset", past.Aborted(), true)
		w.logged("too many timers")
		w.Advance(time.Second)
		equal(t, "fired", fired.Load(), 1<<16)
	})
}

func TestEachHandlerHasItsOwnPause(t *testing.T) {
	pause := func(d time.Duration, throughRef bool) func(Conn, string) error {
		return func(c Conn, line string) error {
			if line != "pause" {
				return c.Write([]byte(line))
			}
			c.Pause()
			if ref := c.Ref(); throughRef {
				time.AfterFunc(d, func() { _ = ref.Do(Conn.Resume) })
			} else {
				c.After(d, func(c Conn) error { c.Resume(); return nil })
			}
			return nil
		}
	}
	for i := range 8 {
		stage, last := time.Second, 2*time.Second
		if i&4 != 0 {
			stage, last = last, stage
		}
		simulate(t, &Hooks{Stage: pause(stage, i&1 != 0), Message: pause(last, i&2 != 0)}, func(w world) {
			p := w.lines()
			p.Send("pause\nx\n")
			w.Advance(time.Second)
			p.Expect("")
			w.Advance(time.Second)
			p.Expect(strings.Repeat("x\n", 2))
		})
	}
}
