package connections

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// stop begins a shutdown, and returns once the listeners have closed.
func (s *server) stop() (wait func()) {
	s.t.Helper()
	result := make(chan error, 1)
	go func() { result <- s.Shutdown(context.WithoutCancel(s.t.Context())) }()
	s.log.Await(s.t, "shutting down")
	expectRest(s.t)
	return func() {
		s.t.Helper()
		is(s.t, "Shutdown", testkit.Receive(s.t, "Shutdown", result), nil)
	}
}

// A connection that held up the shutdown until its timeout would make it fail.
func TestShutdownClosesIdleConnections(t *testing.T) {
	s := startOn(t, 2, Script{})
	fresh, used, partial := s.connect(s.PlainAddr()), s.connect(s.PlainAddr()), s.connect(s.PlainAddr())
	used.ping()
	partial.Send("half")
	expectRest(t)
	var twice sync.WaitGroup
	for range 2 {
		twice.Go(func() { is(t, "Shutdown", s.Shutdown(t.Context()), nil) })
	}
	twice.Wait()
	for _, p := range []peer{fresh, used} {
		equal(t, "the output", p.Rest(), "")
	}
	partial.expectReset()
	for range 3 {
		s.expectClose(nil)
	}
	s.log.Await(t, `input_bytes=4 output_bytes=0 error="loop: the server is shutting down"`)
}

func TestShutdownSendsQueuedReplies(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: when("get", say(big))}})
	p := s.connect(s.NarrowAddr())
	p.Send("get\nget\n")
	p.untilUnwritable()
	p.Send("unread\n")
	wait := s.stop()
	equal(t, "the output", p.Rest(), big+"\n"+big+"\nunread\n")
	wait()
}

func TestShutdownFinishesWork(t *testing.T) {
	work := newGate()
	s := start(t, Script{Serve: work.serve})
	p := s.connect(s.ServedAddr())
	p.Send("a\nb\n")
	work.reached(t)
	wait := s.stop()
	work.open()
	equal(t, "the output", p.Rest(), "a\nb\n")
	wait()
}

func TestShutdownUnderAFirehose(t *testing.T) {
	s := start(t, Script{})
	p := s.connect(s.PlainAddr())
	p.flood()
	p.Expect(lines(100))
	p.background(func() { _, _ = io.Copy(io.Discard, p); _ = p.Close() })
	testkit.Must(t, s.Shutdown(t.Context()))
}

func TestShutdownFromInside(t *testing.T) {
	for _, awaits := range []bool{false, true} {
		t.Run(fmt.Sprint("awaits=", awaits), func(t *testing.T) {
			var current atomic.Pointer[server]
			quit := func(ctx context.Context, msg []byte) ([]byte, error) { return msg, current.Load().Shutdown(ctx) }
			s := start(t, Script{Serve: quit, Hooks: Hooks{Message: func(c Conn, msg []byte) error {
				_, err := quit(t.Context(), msg)
				return errors.Join(err, c.Write(msg))
			}}})
			current.Store(s)
			addr := s.PlainAddr()
			if awaits {
				addr = s.ServedAddr()
			}
			p := s.connect(addr)
			p.Send("quit\n")
			equal(t, "the output", p.Rest(), "quit\n")
			testkit.Receive(t, "the server to stop", s.Done())
		})
	}
}

func TestOnShutdownClosesItsOwnConnection(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Shutdown: say("going"), Message: when("bye", sayAndClose("gone"))}})
	p := s.connect(s.FullAddr())
	wait := s.stop()
	p.Expect("going\n")
	p.ping()
	p.Send("bye\n")
	equal(t, "the rest", p.Rest(), "gone\n")
	wait()
}

func TestShutdownAbortsWhatIsLeft(t *testing.T) {
	work := newGate()
	s := build(t, 1, Script{Serve: work.serve})
	testkit.Must(t, s.Start())
	p := s.connect(s.ServedAddr())
	p.Send("x\n")
	work.reached(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, "a Shutdown that is cut short", s.Shutdown(ctx), context.Canceled)
	s.expectClose(loop.ErrShutdown)
	p.expectReset()
	is(t, "the outcome", s.Shutdown(t.Context()), loop.ErrShutdownTimeout)
}

func TestRunEndsBetweenConnectionsAndLoops(t *testing.T) {
	var closed, flushed atomic.Bool
	s := start(t, Script{
		Hooks: Hooks{Close: func(Conn, error) { closed.Store(true) }},
		Run: func(ctx context.Context, each loop.Each[Tally]) error {
			<-ctx.Done()
			equal(t, "drained", closed.Load(), true)
			return each.Do(0, func(*Tally) { flushed.Store(true) })
		},
	})
	s.connect(s.PlainAddr())
	testkit.Must(t, s.Shutdown(t.Context()))
	equal(t, "Run's last task ran", flushed.Load(), true)
}

func TestFailedRunStopsTheServer(t *testing.T) {
	s := build(t, 1, Script{Run: func(context.Context, loop.Each[Tally]) error { return explode() }})
	is(t, "Run", s.Run(t.Context()), errTest)
	s.log.Await(t, "connections.explode")
}

func TestShutdownWaitsForAPausedHandler(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, _ []byte) error { c.Pause(); return say("first half")(c) }}})
	p := s.connect(s.PlainAddr())
	p.Send("get\n")
	p.Expect("first half\n")
	wait := s.stop()
	p.on(func(c Conn) { is(t, "Write", say("second half")(c), nil); c.Resume() })
	equal(t, "the rest", p.Rest(), "second half\n")
	wait()
}

func TestShutdownWaitsForAStreamedReply(t *testing.T) {
	left := strings.Fields(big)
	stream := func(c Conn) (err error) {
		for ; err == nil && len(left) > 0 && c.Writable(); left = left[1:] {
			err = say(left[0])(c)
		}
		return err
	}
	s := start(t, Script{Hooks: Hooks{Message: when("get", stream), Writable: stream}})
	p := s.connect(s.NarrowAddr())
	p.Send("get\n")
	p.untilUnwritable()
	wait := s.stop()
	equal(t, "the reply", p.Rest(), big)
	wait()
}

func TestShutdownGivesUpOnAPeerThatReadsNothing(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: when("get", say(big))}})
	p := s.connect(s.HastyAddr())
	p.Send("get\nget\n")
	p.untilUnwritable()
	testkit.Must(t, s.Shutdown(t.Context()))
	s.expectClose(loop.ErrCloseTimeout)
}

func TestFinishHandlesWhatHasArrived(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{
		Message:  when("hold", func(c Conn) error { c.Pause(); return say("held")(c) }),
		Shutdown: func(c Conn) error { c.Finish(); c.Resume(); return say("going")(c) },
	}})
	p := s.connect(s.FullAddr())
	p.Send("hold\nbuffered\n")
	p.Expect("held\n")
	p.Send("unread\n")
	p.turn()
	wait := s.stop()
	equal(t, "the rest", p.Rest(), "going\nbuffered\nunread\n")
	wait()
}

// The system has taken all of the output, so the connection only lingers.
func TestShutdownCountsOutputThatThePeerHasNotTaken(t *testing.T) {
	s := build(t, 1, Script{})
	testkit.Must(t, s.Start())
	p := s.connect(s.LingeringAddr())
	testkit.Must(t, p.socket().SetReadBuffer(16<<10))
	p.on(func(c Conn) { _ = sayAndClose(big[:120<<10])(c) })
	s.expectClose(nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, "a Shutdown that is cut short", s.Shutdown(ctx), context.Canceled)
	is(t, "the outcome", s.Shutdown(t.Context()), loop.ErrShutdownTimeout)
	s.log.Await(t, "discarded data")
	p.expectReset()
}
