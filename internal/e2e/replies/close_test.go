package replies

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestACloseTakesItsTurn(t *testing.T) {
	for last, want := range map[string]string{
		"quit\nplain no\n":               "bye\n",
		strings.Repeat("x", 1<<20+100):   "undecodable\n",
		"unknown\nplain no\n":            "",
		"large not-a-number\nplain no\n": "",
		"panic\nplain no\n":              "",
	} {
		onStreams(t, "ordered", func(w world, p *looptest.Peer) {
			p.Send("later a\nnow b\n" + last)
			p.Expect("")
			equal(w.t, "closed early", p.Closed(), false)
			w.answer("a")
			p.Expect("a\nb\n" + want)
			equal(w.t, "closed", p.Closed(), true)
		})
	}
}

func TestInputThatIsCutShortFailsInItsTurn(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nnow")
		p.CloseWrite()
		w.answer("a")
		p.Expect("a\nundecodable\n")
		p.ExpectEOF()
	})
}

func TestACloseWaitsForWhatWasWritten(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\nlater c\n")
		w.answer("b")
		b := w.reply("b")
		w.onLoop(func() { b.Conn().Close(nil) })
		w.answer("a")
		p.Expect("a\nb\n")
		p.ExpectEOF()
		w.sends("c", loop.ErrAnswered)
	})
}

func TestACloseDoesNotWaitForEver(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nquit\n")
		w.Advance(time.Second)
		equal(w.t, "aborted", p.Aborted(), true)
		w.logged("output_bytes=4")
	})
}

func TestAnUnhandledFailureEndsTheAnswersThere(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\nnow c\n")
		testkit.Must(w.t, w.reply("b").Ref().Fail(errors.New("unexpected")))
		w.answer("a")
		p.Expect("a\n")
		equal(w.t, "closed", p.Closed(), true)
		w.logged("unexpected")
	})
	onStreams(t, "unordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\n")
		testkit.Must(w.t, w.reply("b").Ref().Fail(errors.New("unexpected")))
		w.answer("a")
		p.Expect("a\n")
		equal(w.t, "closed", p.Closed(), true)
	})
}

func TestASwitchWaitsForTheAnswers(t *testing.T) {
	simulate(t, func(w world) {
		p := w.DialTo(w.Server.SwitchingAddr())
		p.Send("later a\nenter\nhello\n")
		p.Expect("")
		w.answer("a")
		p.Expect("a\nentering\nhello\n")
	})
}

func TestAnEarlierFailureComesBeforeAPendingClose(t *testing.T) {
	for name, last := range map[string]string{"quit": "quit\n", "panic": "panic\n"} {
		t.Run(name, func(t *testing.T) {
			onStreams(t, "ordered", func(w world, p *looptest.Peer) {
				p.Send("later a\nnow b\n" + last)
				a := w.reply("a")
				w.onLoop(func() { a.Fail(errors.New("unhandled")) })
				equal(w.t, "what the client takes for a's answer", p.Output(), "")
			})
		})
	}
}

func TestACloseInPlaceOfAnAnswer(t *testing.T) {
	t.Run("from a task", func(t *testing.T) {
		onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
			p.Send("later a\nnow b\n")
			a := w.reply("a")
			w.onLoop(func() { a.Conn().Close(nil) })
			equal(w.t, "closed", p.Closed(), true)
			w.drop("a")
			equal(w.t, "output", p.Output(), "")
		})
	})
	t.Run("from then", func(t *testing.T) {
		onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
			w.Hook = func(r reply, _ Message) error {
				return r.Conn().Await(func(context.Context) error { return nil }, func(c conn, _ error) error {
					defer c.Close(nil)
					return c.Write([]byte("bye"))
				})
			}
			p.Send("hook a\n")
			p.Expect("bye\n")
			equal(w.t, "closed", p.Closed(), true)
			w.Advance(time.Second)
			equal(w.t, "aborted", p.Aborted(), false)
		})
	})
}

func TestAnExplainedErrorEndsCleanly(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		w.OnFailure = func(c conn, err error) error { _ = c.Write([]byte("fatal")); return err }
		p.Send("later a\nbad b\nnow c\n")
		w.answer("a")
		p.Expect("a\nfatal\n")
		equal(w.t, "reset", p.Aborted(), false)
	})
}

func TestASwitchWaitsForWorkThatHasTimedOut(t *testing.T) {
	simulate(t, func(w world) {
		p := w.DialTo(w.Server.SwitchingAddr())
		p.Send("block a\nenter\n")
		w.Advance(2 * time.Second)
		p.Expect("timeout\nentering\n")
		p.Close()
		w.Shutdown()
		w.Advance(time.Second)
		equal(w.t, "stopped while the work runs", w.Stopped(), false)
		w.finish("a")
		_, closed := w.LobbyClosed.Get("lobby")
		equal(w.t, "OnClose has run", closed, true)
	})
}

func TestWorkThatHasTimedOutDrawsNoReset(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("block a\n")
		w.Advance(2 * time.Second)
		p.Expect("timeout\n")
		w.Shutdown()
		w.finish("a")
		equal(w.t, "reset", p.Aborted(), false)
	})
}

func TestAnEarlierCloseComesBeforeAPendingOne(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		w.OnFailure = func(c conn, err error) error { c.Close(err); return nil }
		p.Send("later a\nnow b\nlater c\n")
		if c, ok := w.Replies.Get("c"); ok {
			w.onLoop(func() { c.Fail(Refusal("c")) })
		}
		a := w.reply("a")
		w.onLoop(func() { a.Fail(Refusal("a")) })
		equal(w.t, "output", p.Output(), "")
	})
}
