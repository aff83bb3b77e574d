package pools

import (
	"context"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

func TestATimedOutCallKeepsItsPlace(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		peer := w.connect(up)
		r := w.calls(w.ordered, up, "a", "slow")
		w.Advance(time.Second)
		peer.Send("A\n")
		behind := w.call(w.ordered, up, "b")
		w.Advance(time.Second - 1)
		r[1].waits()
		w.Advance(1)
		r[1].fails(context.DeadlineExceeded, "client ordered: "+up+": no reply within 2s")
		later := w.call(w.ordered, up, "c")
		peer.Expect("a\nslow\nb\nc\n")
		peer.Send("SLOW\nB\nC\n")
		behind.is("B")
		later.is("C")
		stats := w.Server.Stats().Clients["ordered"]
		equal(t, "timeouts", stats.Calls.TimedOut, 1)
		equal(t, "ignored", stats.Calls.IgnoredReplies, 1)
		equal(t, "dials", stats.Opened, 1)
	})
}

// The next connection must not overtake calls that may yet succeed.
func TestAStoppedUpstreamThatResumes(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		old := w.connect(up)
		first := w.call(w.ordered, up, "a")
		w.Advance(timeout / 2)
		second := w.call(w.ordered, up, "b")
		w.Advance(timeout / 2)
		first.fails(context.DeadlineExceeded)
		third := w.call(w.ordered, up, "c")
		equal(t, "dials", w.Server.Stats().Clients["ordered"].Opened, 1)

		old.Expect("a\nb\n")
		old.Send("A\nB\n")
		second.is("B")
		old.ExpectEOF()
		next := w.Accept(up)
		next.Expect("c\n")
		next.Send("C\n")
		third.is("C")
	})
}

func TestASilentConnectionIsReplaced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		old := w.connect(up)
		var retry *result
		w.on(func() { w.begin(w.ordered, up, "a", func(error) { retry = w.begin(w.ordered, up, "b", nil) }) })
		w.Advance(timeout)
		equal(t, "reset", old.Aborted(), true)
		next := w.Accept(up)
		next.Expect("b\n")
		next.Send("B\n")
		retry.is("B")
		equal(t, "reconnects", w.Server.Stats().Clients["ordered"].Calls.Reconnects, 1)
	})
}

func TestAnUpstreamThatFallsFarBehindIsReplaced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		peer := w.connect(up)
		for range 2 {
			equal(t, "closed", peer.Closed(), false)
			w.calls(w.ordered, up, numbered(12)...)
			w.Advance(timeout - 1)
			peer.Send("one\n")
			w.Advance(1)
		}
		equal(t, "reset", peer.Aborted(), true)
	})
}

func TestADialMayOutlastTheTimeout(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		first := w.call(w.ordered, up, "a")
		w.Advance(3 * timeout)
		first.fails(context.DeadlineExceeded, "not connected within 2s")
		second := w.call(w.ordered, up, "b")
		peer := w.Accept(up)
		peer.Send(peer.Output())
		second.is("b")
	})
}

func TestCallsThatTimeOutDuringADialAreLimited(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.calls(w.ordered, up, numbered(16)...)
		w.Advance(timeout)
		w.call(w.ordered, up, "a").fails(loop.ErrFull)
		w.Advance(8 * time.Second) // to connect_timeout
		w.connect(up)
	})
}

func TestDialsBackOffAndRecover(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		dials := func() int64 { return w.Server.Stats().Clients["ordered"].Opened }
		for range 1000 {
			before := dials()
			r := w.call(w.ordered, up, "a")
			if dials() > before {
				w.Refuse(up)
			}
			r.fails(syscall.ECONNREFUSED, "cannot connect")
			w.Advance(10 * time.Millisecond)
		}
		if n := dials(); n < 20 || n > 50 {
			t.Errorf("%d dials in 10 s", n)
		}
		w.Advance(time.Second / 2)
		w.connect(up).Close()

		r := w.call(w.ordered, up, "a") // the failures are forgotten
		w.Refuse(up)
		r.fails(loop.ErrClosed)
		w.connect(up)
	})
}

func TestAnUpstreamThatOnlyHangsUpIsSpared(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		for range 10 {
			r := w.call(w.ordered, up, "a")
			w.Accept(up).CloseWrite()
			r.fails(loop.ErrClosed)
		}
		w.call(w.ordered, up, "a").fails(loop.ErrClosed, "the upstream closed it")
		w.Advance(time.Second / 2)
		w.connect(up)
	})
}

func TestADoneThatAlwaysRetriesLetsTimePass(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		tries := 0
		var try func(error)
		try = func(error) {
			tries++
			if tries <= 500 {
				w.begin(w.ordered, up, "refuse", try)
			}
		}
		w.on(func() { try(nil) })
		w.Advance(10 * time.Millisecond)
		w.on(func() { equal(t, "tries", tries, 12) })
		w.Advance(time.Second)
	})
}

func TestIdleConnectionsClose(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		peer := w.connect(up)
		w.Advance(29 * time.Second)
		r := w.call(w.ordered, up, "a")
		peer.Send(peer.Output())
		r.is("a")
		w.Advance(30*time.Second - 1)
		equal(t, "closed", peer.Closed(), false)
		w.Advance(1)
		peer.ExpectEOF()
		w.connect(up)
		stats := w.Server.Stats().Clients["ordered"]
		equal(t, "idle closes", stats.Closed.Idle, 1)
		equal(t, "reconnects", stats.Calls.Reconnects, 0)
	})
}

func TestTheServersStallIsNotTheUpstreams(t *testing.T) {
	t.Run("before the requests leave", func(t *testing.T) {
		simulate(t, func(_ *testing.T, w *world) {
			peer := w.connect(up)
			var r *result
			w.on(func() {
				r = w.begin(w.ordered, up, "a", nil)
				time.Sleep(2 * timeout)
			})
			w.Advance(3*timeout - 1)
			peer.Send(peer.Output())
			r.is("a")
		})
	})
	t.Run("while more replies wait than one read takes", func(t *testing.T) {
		simulate(t, func(_ *testing.T, w *world) {
			peer := w.connect(up)
			r := w.calls(w.ordered, up, numbered(16)...)
			w.Advance(time.Millisecond)
			w.on(func() { time.Sleep(2 * timeout) })
			reply := strings.Repeat("x", 60<<10)
			peer.Send(strings.Repeat(reply+"\n", 15))
			w.Advance(2 * timeout)
			for _, r := range r[:15] {
				r.is(reply)
			}
			w.Advance(timeout)
			r[15].fails(context.DeadlineExceeded)
		})
	})
}
