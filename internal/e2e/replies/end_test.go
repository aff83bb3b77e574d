package replies

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func (w world) contextOf(name string) (ctx context.Context) {
	w.t.Helper()
	r := w.reply(name)
	w.onLoop(func() { ctx = r.Context() })
	return ctx
}

func TestARequestHasOneAnswer(t *testing.T) {
	onStreams(t, "ordered single unordered", func(w world, p *looptest.Peer) {
		p.Send("twice x\nlater a\n")
		ctx := w.contextOf("a")
		w.answer("a")
		p.Send("later b\n") // which has the same slot
		equal(w.t, "the two are equal", w.reply("a") == w.reply("b"), false)
		w.sends("a", loop.ErrAnswered)
		equal(w.t, "Send of a Ref", w.reply("a").Ref().Send(nil), loop.ErrAnswered)
		equal(w.t, "Fail of a Ref", w.reply("a").Ref().Fail(Refusal("no")), loop.ErrAnswered)
		equal(w.t, "the context", ctx.Err(), context.Canceled)
		equal(w.t, "a context after the end", w.contextOf("a").Err(), context.Canceled)
		equal(w.t, "the next one's context", w.contextOf("b").Err(), nil)
		p.Expect("x\na\n")
		w.logged("returned too")
	})
	equal(t, "the zero Reply", reply{}.Send(nil), loop.ErrAnswered)
	equal(t, "its Ref", reply{}.Ref().Send(nil), loop.ErrAnswered)
}

func TestOnlyOneOfManyGoroutinesAnswers(t *testing.T) {
	onStreams(t, "single", func(w world, p *looptest.Peer) {
		p.Send("later a\n")
		r := w.reply("a")
		var sent atomic.Int32
		for range 8 {
			go func() {
				if r.Ref().Send([]byte("a")) == nil {
					sent.Add(1)
				}
			}()
		}
		p.Expect("a\n")
		equal(w.t, "accepted", sent.Load(), 1)
	})
}

func TestAFailureIsAnsweredInItsPlace(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		p.Send("later a\ntimer b\nblock c\nnow d\n")
		a := w.reply("a")
		w.onLoop(func() { a.Fail(Refusal("a")) })
		w.Advance(time.Second)
		w.work("c").Result <- Refusal("c")
		p.Expect("error a\nerror b\nerror c\nd\n")
	})
}

func TestATimeoutLeavesTheOthersTheirPlaces(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nblock b\n")
		asked := w.contextOf("a")
		w.Advance(time.Second)
		p.Send("now c\nlater d\n")
		w.Advance(time.Second - 1)
		p.Expect("")
		w.Advance(1)
		p.Expect("timeout\ntimeout\nc\n")
		equal(w.t, "the context of a Reply", asked.Err(), context.DeadlineExceeded)
		equal(w.t, "one that is first used late", w.work("b").Context.Err(), context.DeadlineExceeded)
		w.sends("a", loop.ErrAnswered)
		w.finish("b")
		w.answer("d")
		p.Expect("d\n")
	})
}

func TestAnOwedAnswerIsWaitedFor(t *testing.T) {
	for name, end := range map[string]func(world, *looptest.Peer){
		"a half-close": func(_ world, p *looptest.Peer) { p.CloseWrite() },
		"Finish":       func(w world, _ *looptest.Peer) { w.onLoop(w.reply("a").Conn().Finish) },
		"a shutdown":   func(w world, _ *looptest.Peer) { w.Shutdown() },
	} {
		t.Run(name, func(t *testing.T) {
			onStreams(t, "ordered single unordered", func(w world, p *looptest.Peer) {
				p.Send("later a\nblock b\n")
				end(w, p)
				w.Advance(500 * time.Millisecond)
				w.answer("a")
				w.finish("b")
				p.Expect("a\nb\n")
				p.ExpectEOF()
				w.quiet()
			})
		})
	}
}

func TestAShutdownWaitsForADatagramsAnswer(t *testing.T) {
	simulate(t, func(w world) {
		p := w.DialTo(w.Server.DatagramAddr())
		p.Send("later a\n")
		w.Shutdown()
		w.Advance(time.Second)
		w.answer("a")
		p.Expect("a\n")
		w.Advance(time.Second)
		equal(w.t, "stopped", w.Stopped(), true)
	})
}

func TestADepartureEndsTheContext(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nblock b\nawait c\n")
		p.Send("plain unread\n")
		contexts := []context.Context{w.contextOf("a"), w.work("b").Context, w.work("c").Context}
		p.CloseWrite()
		for _, ctx := range contexts {
			equal(w.t, "the context", ctx.Err(), context.Canceled)
		}
		w.answer("a")
		w.finish("b", "c")
		p.Expect("a\nb\nc\nunread\n")
	})
	onStreams(t, "single", func(w world, p *looptest.Peer) {
		p.Send("block a\n")
		p.CloseWrite()
		equal(w.t, "the context, where a FIN is no departure", w.work("a").Context.Err(), nil)
		p.Reset()
	})
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		p.Send("later a\n")
		ctx := w.contextOf("a")
		p.Reset()
		equal(w.t, "the context after a reset", ctx.Err(), context.Canceled)
		w.sends("a", loop.ErrAnswered)
	})
}

func TestWorkThatHadToQueueIsDropped(t *testing.T) {
	for name, end := range map[string]func(world, *looptest.Peer){
		"dropped": func(_ world, p *looptest.Peer) { p.CloseWrite() },
		"timeout": func(w world, _ *looptest.Peer) { w.Advance(2 * time.Second) },
	} {
		onStreams(t, "ordered", func(w world, p *looptest.Peer) {
			for i := range 4 {
				w.DialTo(w.Server.SingleAddr()).Send(fmt.Sprintf("block %d\n", i))
			}
			p.Send("block a\nblock b\n")
			equal(w.t, "queued", w.Server.Stats().Blocking.Queued, 2)
			end(w, p)
			p.Expect(strings.Repeat(name+"\n", 2))
			equal(w.t, "queued at the end", w.Server.Stats().Blocking.Queued, 0)
			w.finish("0")
			equal(w.t, "started", w.started("a") || w.started("b"), false)
		})
	}
}

func TestAFullPoolTakesOneMoreFromEachConnection(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		for i := range 12 {
			w.DialTo(w.Server.SingleAddr()).Send(fmt.Sprintf("block %d\n", i))
		}
		p.Send("block a\nblock b\nblock c\n")
		equal(w.t, "queued", w.Server.Stats().Blocking.Queued, 9)
		w.releaseAll()
		p.Expect("a\nb\nc\n")
	})
}

func TestSendWaitKeepsPaceWithThePeer(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nlater b\n")
		ref, line := w.reply("b").Conn().Ref(), make([]byte, 32<<10-1)
		var sent atomic.Int32
		result := make(chan error, 1)
		go func() {
			var err error
			for ; sent.Load() < 100 && err == nil; sent.Add(1) {
				err = ref.SendWait(w.t.Context(), line)
			}
			result <- err
		}()
		p.Stall()
		equal(w.t, "sent before its turn", sent.Load(), 0)
		w.answer("a")
		equal(w.t, "some are sent, and few", sent.Load() > 0 && sent.Load() < 10, true)

		ctx, cancel := context.WithTimeout(w.t.Context(), time.Second)
		defer cancel()
		equal(w.t, "at the context's end", ref.SendWait(ctx, line), context.DeadlineExceeded)
		w.onLoop(func() { equal(w.t, "on the loop", ref.SendWait(w.t.Context(), line), loop.ErrOnLoop) })

		p.Unstall()
		testkit.Must(w.t, <-result)
		equal(w.t, "bytes", len(p.Output()), len("a\n")+100*32<<10)

		p.Stall()
		go func() {
			var err error
			for err == nil {
				err = ref.SendWait(w.t.Context(), line)
			}
			result <- err
		}()
		synctest.Wait()
		p.Reset()
		equal(w.t, "at the close", errors.Is(<-result, loop.ErrClosed), true)
	})
}
