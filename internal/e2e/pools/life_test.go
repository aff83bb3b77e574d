package pools

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/pools/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type outcome struct {
	reply []byte
	err   error
}

// do runs Do on a goroutine of its own.
func do(ctx context.Context, p fixture.Lines, addr string, req []byte) <-chan outcome {
	result := make(chan outcome, 1)
	go func() {
		reply, err := p.Do(ctx, addr, req)
		result <- outcome{reply, err}
	}()
	return result
}

func TestDoOwnsItsReplyAndUsesEachLoop(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		for range 2 {
			result := do(t.Context(), w.Server.OrderedPool(), up, []byte("a"))
			peer := w.Accept(up)
			peer.Expect("a\n")
			peer.Send("A\n")
			got := <-result
			synctest.Wait() // by when borrowed memory is overwritten
			testkit.Must(t, got.err)
			equal(t, "reply", string(got.reply), "A")
		}
	})
}

func TestDoRefusesALoop(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var err error
		w.on(func() { _, err = w.Server.OrderedPool().Do(t.Context(), up, nil) })
		wantError(t, err, loop.ErrOnLoop, "client ordered")
	})
}

func TestDoEndsWithItsContext(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		pool := w.Server.OrderedPool()
		for l := range w.Server.WorkerGroup().Loops() {
			testkit.Must(t, l.Execute(func() { time.Sleep(time.Second) }))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		for range 2 { // it ends while the call is queued, and then has ended before
			_, err := pool.Do(ctx, up, []byte("a"))
			wantError(t, err, context.DeadlineExceeded, "client ordered")
		}
		w.Advance(time.Second)
		equal(t, "dials", w.Server.Stats().Clients["ordered"].Opened, 0)

		ctx, cancel = context.WithCancel(t.Context())
		result := do(ctx, pool, up, []byte("b"))
		peer := w.Accept(up)
		cancel()
		wantError(t, (<-result).err, context.Canceled)
		peer.Send("B\n")
		equal(t, "closed", peer.Closed(), false)
	})
}

// construct has each loop's state make a call that is sent and one that is refused.
func construct(t *testing.T) <-chan outcome {
	results := make(chan outcome, 4)
	fixture.OnConstruct = func(l loop.Loop, p fixture.Lines) {
		for _, text := range []string{"early", "refuse"} {
			lines(p)(l, up, text, func(reply string, err error) { results <- outcome{[]byte(reply), err} })
		}
		_, err := p.Do(t.Context(), up, nil)
		wantError(t, err, loop.ErrClosed, "has not started")
	}
	t.Cleanup(func() { fixture.OnConstruct = nil })
	return results
}

func TestACallFromAConstructorBeginsWithTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := construct(t)
		n := looptest.Start(t, func(config fixture.Config) (*fixture.Server, error) {
			defer time.Sleep(time.Minute)
			return fixture.New(config)
		}, fixture.Config{})
		wantError(t, (<-results).err, fixture.ErrRefused)
		wantError(t, (<-results).err, fixture.ErrRefused)
		n.Advance(timeout - 1)
		equal(t, "waiting", n.Server.Stats().Clients["ordered"].Calls.Waiting, 2)
		for range 2 {
			peer := n.Accept(up)
			peer.Send(peer.Output())
			equal(t, "reply", string((<-results).reply), "early")
		}
	})
}

func TestAServerThatNeverStartsEndsItsCalls(t *testing.T) {
	results := construct(t)
	s, err := fixture.New(fixture.Config{Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Must(t, s.Shutdown(t.Context()))
	for range 4 {
		wantError(t, testkit.Receive(t, "a result", results).err, nil)
	}
}

func TestAfterTheServerHasStopped(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		testkit.Must(t, w.Wait())
		_, err := w.Server.OrderedPool().Do(t.Context(), up, nil)
		wantError(t, err, loop.ErrShutdown)
		result := make(chan error)
		w.ordered(w.loop, up, "a", func(_ string, err error) { result <- err })
		wantError(t, <-result, loop.ErrShutdown)
	})
}

func TestPoolsServeTheConnectionsThatDrain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		client := w.Dial()
		client.Send(up + " a\n" + other + " b\n")
		first := w.Accept(up)
		w.Shutdown()
		first.Send("A\n")
		second := w.Accept(other)
		second.Expect("b\n")
		second.Send("B\n")
		client.Expect("A\nB\n")
		client.Close()
		second.ExpectEOF()
		equal(t, "stopped", w.Stopped(), true)
	})
}

func TestAShutdownWaitsForCallsUntilTheirTimeout(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.call(w.ordered, "127.0.0.1:7003", "its dial outlives it")
		w.Advance(timeout)
		peer := w.connect(up)
		r, dialing := w.calls(w.ordered, up, "a", "b"), w.call(w.ordered, other, "c")
		w.Shutdown()
		w.call(w.ordered, up, "late").fails(loop.ErrShutdown, "shutting down")
		peer.Send("A\n")
		r[0].is("A")
		w.Advance(timeout)
		r[1].fails(context.DeadlineExceeded)
		dialing.fails(context.DeadlineExceeded)
		equal(t, "stopped", w.Stopped(), true)
	})
}

func TestRetriesEndEvenAsTheLoopStops(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		tries := 0
		var try func(error)
		try = func(error) {
			tries++
			if tries <= 50 {
				w.begin(w.ordered, up, "a", try)
			}
		}
		w.on(func() { try(nil) })
		testkit.Must(t, w.Wait())
		equal(t, "calls", len(w.made), 50)
		w.made[49].fails(loop.ErrShutdown)
	})
}
