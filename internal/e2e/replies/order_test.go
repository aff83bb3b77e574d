package replies

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestAnswersKeepTheOrderOfTheirRequests(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nplain 1\nblock b\nbad 2\nlater c\nplain 3\nnow d\n")
		w.answer("c")
		w.finish("b")
		p.Expect("")
		w.answer("a")
		p.Expect("a\n1\nb\nerror 2\nc\n3\nd\n")
		w.quiet()
	})
}

func TestWithOrderAnyEachLeavesAtOnce(t *testing.T) {
	onStreams(t, "unordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nplain 1\nblock b\nlater c\n")
		w.answer("c")
		w.finish("b")
		w.answer("a")
		p.Expect("1\nc\nb\na\n")
	})
}

func TestInFlightStopsTheReading(t *testing.T) {
	onStreams(t, "ordered unordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nblock b\nlater c\nblock d\nlater e\n")
		equal(w.t, "the fourth has started", w.started("d"), true)
		equal(w.t, "the fifth has started", w.started("e"), false)
		w.answer("a")
		equal(w.t, "the fifth has started after an answer", w.started("e"), true)
	})
	onStreams(t, "single", func(w world, p *looptest.Peer) {
		p.Send("later a\nplain b\n")
		p.Expect("")
		w.answer("a")
		p.Expect("a\nb\n")
	})
}

func TestAPushGoesAtOnce(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\npush news\n")
		w.Advance(time.Millisecond)
		p.Expect("news\n")
		w.answer("a")
		testkit.Must(w.t, w.reply("a").Conn().Ref().Send([]byte("more")))
		p.Expect("a\nmore\n")
	})
}

func TestARoutesAwaitTakesItsTurn(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nawait b\n")
		w.finish("b")
		p.Expect("")
		w.answer("a")
		p.Expect("a\nb\n")
	})
}

func TestARouteCanAnswerAnEarlierRequest(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\nrelease b\nrelease a\n")
		p.Expect("a\nb\nreleased\nreleased\n")
	})
}

func TestThePartsOfAnAnswerStayTogether(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\n")
		a, b := w.reply("a"), w.reply("b")
		w.onLoop(func() { _ = errors.Join(b.Conn().Write([]byte("b1")), a.Conn().Write([]byte("a1"))) })
		p.Expect("a1\n")
		w.answer("a")
		p.Expect("a\nb1\n")
		w.answer("b")
		p.Expect("b\n")
	})
}

func TestAnEncoderWithStateSeesTheOrderOfTheWire(t *testing.T) {
	simulate(t, func(w world) {
		p := w.DialTo(w.Server.NumberedAddr())
		p.Send("later a\nplain b\nlater c\npush news\n")
		w.answer("c")
		w.Advance(time.Millisecond)
		w.answer("a")
		p.Expect("1 news\n2 a\n3 b\n4 c\n")
	})
}

func TestAnAnswerThatCannotBeEncodedLeavesNoGap(t *testing.T) {
	simulate(t, func(w world) {
		p := w.DialTo(w.Server.NumberedAddr())
		p.Send("later unwritable\nnow b\n")
		w.sends("unwritable", Refusal("unwritable"))
		p.Expect("1 error unwritable\n2 b\n")

		p.Send("now unwritable\nlater c\nnow unwritable\nnow d\n")
		w.answer("c")
		p.Expect("3 error unwritable\n4 c\n")
		p.ExpectEOF()
		w.logged("cannot encode an answer")
	})
}

func TestOwedAnswersDoNotOverflowTheOutput(t *testing.T) {
	onStreams(t, "ordered unordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\nlater c\nlater d\n")
		p.Stall()
		large := bytes.Repeat([]byte("x"), 200<<10)
		for _, name := range []string{"b", "a", "d", "c"} {
			testkit.Must(w.t, w.reply(name).Ref().Send(large))
		}
		p.Unstall()
		equal(w.t, "bytes", len(p.Output()), 4*(len(large)+1))
	})
}

func TestEarlyOutputIsCountedAndStopsTheReading(t *testing.T) {
	for _, listener := range []string{"ordered", "numbered"} {
		simulate(t, func(w world) {
			p := w.DialTo(w.Server.OrderedAddr())
			if listener == "numbered" {
				p = w.DialTo(w.Server.NumberedAddr())
			}
			p.Send("later a\nlarge 200000\nlater b\n")
			equal(w.t, "the next has started", w.started("b"), false)
			equal(w.t, "counted", w.Server.Stats().Memory.Used >= 200000, true)
			w.answer("a")
			equal(w.t, "the next has started after the answer", w.started("b"), true)
		})
	}
}

func TestDatagramsAreServedSideBySide(t *testing.T) {
	simulate(t, func(w world) {
		slow, other := w.DialTo(w.Server.DatagramAddr()), w.DialTo(w.Server.DatagramAddr())
		slow.Send("block a\n")
		slow.Send("later b\n")
		other.Send("block c\n")
		other.Send("panic\n")
		other.Send("now d\n")
		w.finish("c")
		other.Expect("d\nc\n")
		w.answer("b")
		w.Advance(2 * time.Second)
		w.finish("a")
		slow.Expect("b\ntimeout\n")
		other.Expect("")
	})
}

func TestThePartsOfAnAnswerCanOverflow(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		p.Send("later a\n")
		p.Stall()
		c, part := w.reply("a").Conn(), bytes.Repeat([]byte("x"), 16<<10)
		var err error
		var unsent int
		for i := 0; i < 4096 && err == nil; i++ {
			w.onLoop(func() { err, unsent = c.Write(part), c.Unsent() })
		}
		if !errors.Is(err, loop.ErrWriteOverflow) {
			w.t.Errorf("%d bytes unsent, error %v", unsent, err)
		}
		p.Reset()
	})
}

func TestAPushBehindOwedAnswersDoesNotOverflow(t *testing.T) {
	onStreams(t, "ordered unordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\nlater c\nlater d\n")
		p.Stall()
		for _, name := range []string{"a", "b", "c", "d"} {
			r := w.reply(name)
			w.onLoop(func() { equal(w.t, "Send", r.Send(make([]byte, 100<<10)), nil) })
		}
		c := w.reply("a").Conn()
		w.onLoop(func() { equal(w.t, "a push of 4 bytes", c.Write([]byte("ping")), nil) })
		p.Reset()
	})
}
