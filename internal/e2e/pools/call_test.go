package pools

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/pools/fixture"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestCallsArePipelinedInOrder(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		r := append(w.calls(w.ordered, up, "a", "b"), w.call(w.ordered, up, "c"))
		peer := w.Accept(up)
		peer.Expect("a\nb\nc\n")
		w.Advance(2 * time.Millisecond)
		peer.Trickle("A\nnotice\nB\n")
		r[0].is("A")
		r[1].is("B")
		r[2].waits()
		equal(t, "waiting", w.Server.Stats().Clients["ordered"].Calls.Waiting, 1)
		peer.Send("C\n")
		r[2].is("C")

		stats := w.Server.Stats().Clients["ordered"]
		equal(t, "dials", stats.Opened, 1)
		equal(t, "answered", stats.Calls.Answered, 3)
		equal(t, "seconds", stats.Calls.Seconds, 0.006)
		equal(t, "within 1ms", stats.Calls.Within[time.Millisecond], 0)
		equal(t, "within 3ms", stats.Calls.Within[3*time.Millisecond], 3)
	})
}

func TestEachAddressHasItsOwnCalls(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		peers := map[string]*looptest.Peer{}
		for _, port := range "123456789" { // more than are found without hashing
			addr := "127.0.0.1:700" + string(port)
			peers[addr] = w.connect(addr)
		}
		for range 3 {
			for addr, peer := range peers {
				r := w.call(w.ordered, addr, addr)
				peer.Expect(addr + "\n")
				peer.Send(addr + "\n")
				r.is(addr)
			}
		}
	})
}

func TestDoneMayPanicAndCallAgain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		peer := w.connect(up)
		var second, third *result
		w.on(func() {
			w.begin(w.ordered, up, "a", func(error) { panic("in done") })
			w.begin(w.ordered, up, "refuse", func(error) { panic("in a refusal") })
			second = w.begin(w.ordered, up, "b", func(error) { third = w.begin(w.ordered, up, "c", nil) })
		})
		peer.Send("A\nB\n")
		second.is("B")
		peer.Expect("a\nb\nc\n")
		peer.Send("C\n")
		third.is("C")
		w.log.Await(t, "panic: in done")
		w.log.Await(t, "panic: in a refusal")
	})
}

func TestABadRequestFailsAlone(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		r := w.calls(w.ordered, up, "drop", "a", "refuse", "two\nlines", "panic", "b")
		r[0].fails(nil, "client ordered: "+up+": a handler dropped the request")
		r[2].fails(fixture.ErrRefused)
		r[3].fails(nil, "has an LF")
		r[4].fails(nil, "panic: in OnWrite")
		peer := w.Accept(up)
		peer.Expect("a\nb\n")
		peer.Send("A\nB\n")
		r[1].is("A")
		r[5].is("B")
		equal(t, "failed", w.Server.Stats().Clients["ordered"].Calls.Failed, 4)
	})
}

func TestAPasswordInAnAddressIsNotRepeated(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		for _, addr := range []string{"redis://ann:hunter2@" + up, "tcp://:a@hunter2@" + up, "hunter2@" + up} {
			w.call(w.ordered, addr, "a").fails(nil, "client ordered: ...@"+up+": an address cannot have a user or a password")
		}
		w.Advance(time.Minute)
		equal(t, "logged", strings.Contains(w.log.String(), "hunter2"), false)
	})
}

func TestCallsThatCannotBeMade(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.call(w.ordered, "udp://"+up, "a").fails(nil, "a UDP address needs a pool whose match names an id field")
		for _, r := range w.calls(w.ordered, "ftp://"+up, "a", "b") {
			r.fails(loop.ErrClosed, "the scheme must be")
		}
		w.call(w.ordered, "", "a").fails(loop.ErrClosed, "is empty")
		w.call(w.ordered, "ftp://a\nb", "a").fails(loop.ErrClosed, `"ftp://a\nb": cannot connect`)
		w.call(lines(w.Server.BrokenPool()), up, "a").fails(fixture.ErrRefused, "constructor")
	})
}

func TestAFaultyUpstreamFailsOnlyItsOwnCalls(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(*looptest.Peer)
		kind  error
		text  string
	}{
		"undecodable":  {func(p *looptest.Peer) { p.Send(strings.Repeat("x", 100<<10)) }, loop.ErrClosed, "decode"},
		"stage's":      {func(p *looptest.Peer) { p.Send("garbage\n") }, fixture.ErrRefused, ""},
		"half a reply": {func(p *looptest.Peer) { p.Send("hal"); p.CloseWrite() }, io.ErrUnexpectedEOF, ""},
		"close":        {(*looptest.Peer).CloseWrite, loop.ErrClosed, "the upstream closed it"},
		"reset":        {(*looptest.Peer).Reset, loop.ErrClosed, "reset"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				bad, good := w.connect(up), w.connect(other)
				r, bystander := w.calls(w.ordered, up, "a", "b", "c"), w.call(w.ordered, other, "d")
				bad.Send("A\n")
				c.fault(bad)
				r[0].is("A")
				r[1].fails(c.kind, "client ordered", up, c.text)
				r[2].fails(loop.ErrClosed)
				good.Send("D\n")
				bystander.is("D")
				w.connect(up) // which expects no request but its own
				equal(t, "reconnects", w.Server.Stats().Clients["ordered"].Calls.Reconnects, 1)
			})
		})
	}
}

func TestAnUnaskedReplyIsGivenToNoCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		peer := w.connect(up)
		peer.Send("surprise\n")
		equal(t, "closed", peer.Closed(), true)
		w.log.Await(t, "a reply that no call had asked for")

		peer = w.connect(up)
		var next *result
		w.on(func() { w.begin(w.ordered, up, "a", func(error) { next = w.begin(w.ordered, up, "b", nil) }) })
		peer.Send("A\nA again\n")
		next.fails(loop.ErrClosed, "no call had asked for")
	})
}

func TestMaxPendingRefusesOnlyTheNewCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		peer := w.connect(up)
		r := w.calls(w.ordered, up, numbered(17)...)
		r[16].fails(loop.ErrFull, "16 calls are waiting, which is max_pending")
		w.connect(other)
		peer.Send(peer.Output())
		for _, r := range r[:16] {
			r.is(r.text)
		}
		w.call(w.ordered, up, "more").waits()
		equal(t, "refused", w.Server.Stats().Clients["ordered"].Calls.Refused, 1)
	})
}

func TestUnsentBytesRefuseOnlyTheNewCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		peer := w.connect(up)
		peer.Stall()
		large, medium := strings.Repeat("L", 1<<20), strings.Repeat("m", 100<<10)
		r := w.calls(w.ordered, up, "a", large, medium, medium, "b")
		r[4].fails(loop.ErrFull, "max_write_buffer")
		peer.Unstall()
		equal(t, "sent", peer.Output() == "a\n"+large+"\n"+medium+"\n"+medium+"\n", true)
		peer.Send("ok\nok\nok\nok\n")
		for _, r := range r[:4] {
			r.is("ok")
		}
	})
}

func TestABacklogIsRefusedBeforeTheBudgetDropsIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		wide, request := lines(w.Server.WidePool()), strings.Repeat("x", 1<<20)
		var r []*result
		for range 80 { // more than max_buffered, and less than max_write_buffer on each of the six
			r = append(r, w.call(wide, []string{up, other, "127.0.0.1:7003"}[len(r)%3], request))
		}
		r[79].fails(loop.ErrFull, "max_buffered")
		for _, r := range r[:12] {
			r.waits()
		}
		equal(t, "dropped", w.Server.Stats().Clients["wide"].Closed.Memory, 0)
	})
}

func TestAShortBudgetNeitherHoldsNorDropsAPoolsConnection(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		half := strings.Repeat("x", 14<<20)
		var results []*result
		var peers []*looptest.Peer
		for _, addr := range []string{up, other, "127.0.0.1:7003", "127.0.0.1:7004"} {
			results, peers = append(results, w.call(lines(w.Server.PatientPool()), addr, "get")), append(peers, w.Accept(addr))
			peers[len(peers)-1].Send(half)
			equal(t, "left unread", peers[len(peers)-1].Unread(), 0)
		}
		w.Advance(10 * time.Second)
		for i, peer := range peers {
			peer.Send("\n")
			results[i].is(half)
		}
	})
}

func TestMoreConnectionsAreDialedOnlyWhenAllAreBusy(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		wide := lines(w.Server.WidePool())
		a := w.call(wide, up, "a")
		first := w.Accept(up)
		first.Send(first.Output())
		a.is("a")
		r := w.calls(wide, up, "b", "c", "d", "e")
		second := w.Accept(up)
		first.Expect("b\nd\n")
		second.Expect("c\ne\n")
		first.Reset()
		second.Send("C\nE\n")
		r[0].fails(loop.ErrClosed)
		r[3].is("E")
		equal(t, "dials", w.Server.Stats().Clients["wide"].Opened, 2)
	})
}

func TestAGreetingGoesAheadOfTheQueuedRequests(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		large := strings.Repeat("x", 200<<10)
		r := w.calls(lines(w.Server.GreetingPool()), up, "a", large, "b")
		peer := w.Accept(up)
		equal(t, "sent", peer.Output() == "password\na\n"+large+"\nb\n", true)
		peer.Send("welcome\nA\nX\n")
		r[0].is("A")
		r[1].is("X")
		w.Advance(timeout)
		r[2].fails(context.DeadlineExceeded)
	})
}

func TestAFailedDialIsLogged(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.call(w.ordered, up, "a")
		w.Refuse(up)
		w.log.Await(t, `msg="cannot connect"`)
		w.log.Await(t, "client=ordered address="+up+` error="dial tcp `+up+": connect: connection refused")

		w.call(w.ordered, other, "a")
		w.Advance(time.Minute)
		w.log.Await(t, "client=ordered address="+other)
		equal(t, "warnings", strings.Count(w.log.String(), "level=WARN"), 2)
	})
}

func TestTheZeroPoolSaysSo(t *testing.T) {
	defer func() {
		text, _ := recover().(string)
		equal(t, "panic", text, "loop: this Pool was never set; take it as a parameter of a constructor")
	}()
	fixture.Lines{}.Call(loop.Loop{}, up, nil, nil)
}
