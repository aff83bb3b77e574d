package replies

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestAnAwaitEndsWithItsRequest(t *testing.T) {
	onStreams(t, "ordered unordered", func(w world, p *looptest.Peer) {
		w.Hook = func(r reply, _ Message) error {
			return r.Conn().Await(func(ctx context.Context) error { return w.block(ctx, "a") }, nil)
		}
		p.Send("hook a\nnow b\n")
		w.Advance(2 * time.Second)
		equal(w.t, "the Await's context has ended", w.work("a").Context.Err() != nil, true)
		w.work("a").Result <- Refusal("a")
		synctest.Wait()
		equal(w.t, "output", p.Output(), "timeout\nb\n")
	})
}

func TestAnErrorAfterTheAnswerIsNoSecondOne(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		w.Hook = func(r reply, _ Message) error {
			r.Conn().After(time.Second, func(conn) error { return Refusal("a") })
			w.Replies.Put("a", r)
			return nil
		}
		p.Send("hook a\nlater b\n")
		w.answer("a")
		w.Advance(time.Second)
		w.answer("b")
		equal(w.t, "output", p.Output(), "a\nb\n")
	})
}

func TestATimerSetFromATaskFailsItsRequest(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		p.Send("later a\nnow b\n")
		a := w.reply("a")
		w.onLoop(func() { a.Conn().After(time.Second, func(conn) error { return Refusal("a") }) }) // as a pool's done would
		w.Advance(time.Second)
		w.Advance(time.Second)
		equal(w.t, "output", p.Output(), "error a\nb\n")
	})
}

func TestAnothersErrAnsweredLeavesARequestOpen(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		p.Send("later old\n")
		w.answer("old")
		p.Expect("old\n")
		old := w.reply("old")
		w.Hook = func(r reply, _ Message) error {
			w.Replies.Put("a", r)
			return old.Send([]byte("superseded"))
		}
		p.Send("hook a\nnow b\n")
		w.answer("a")
		equal(w.t, "output", p.Output(), "a\nb\n")
	})
}

func TestAnOnErrorThatAwaitsKeepsItsTurn(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		w.OnFailure = func(c conn, _ error) error {
			return c.Await(func(context.Context) error { return nil }, func(c conn, _ error) error { return c.Write([]byte("error")) })
		}
		p.Send("later a\nnow b\n")
		a := w.reply("a")
		w.onLoop(func() { a.Fail(Refusal("a")) })
		equal(w.t, "output", p.Output(), "error\nb\n")
	})
}

func TestAPartAfterTheTimeoutIsRefused(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\n")
		w.Advance(time.Second)
		p.Send("later b\n")
		w.Advance(time.Second)
		a := w.reply("a")
		w.onLoop(func() { _ = a.Conn().Write([]byte("head of a")); _ = a.Send([]byte("a")) })
		w.answer("b")
		equal(w.t, "output", p.Output(), "timeout\nb\n")
	})
}

func TestAnErrorThatIsAlsoReturnedIsAnsweredOnce(t *testing.T) {
	onStreams(t, "ordered single", func(w world, p *looptest.Peer) {
		w.Hook = func(r reply, _ Message) error {
			return r.Conn().Await(func(context.Context) error { return Refusal("a") }, func(_ conn, err error) error {
				r.Fail(err)
				return err
			})
		}
		p.Send("hook a\nnow b\n")
		equal(w.t, "output", p.Output(), "error a\nb\n")
	})
}

func TestATimeoutInMidAnswerCloses(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		p.Send("later a\nnow b\n")
		a := w.reply("a")
		w.onLoop(func() { _ = a.Conn().Write([]byte("head")) })
		w.Advance(2 * time.Second)
		p.Expect("head\ntimeout\n")
		p.ExpectEOF()
	})
}

func TestAnErrAnsweredCanFailARequest(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		w.OnFailure = func(c conn, err error) error { return c.Write(fmt.Append(nil, errors.Is(err, loop.ErrAnswered))) }
		p.Send("block a\nnow b\n")
		w.work("a").Result <- loop.ErrAnswered
		p.Expect("false\nb\n")
	})
}

func TestManyOpenRequestsKeepTheirParts(t *testing.T) {
	const count = 20000
	simulate(t, func(w world) {
		var open []reply
		w.Hook = func(r reply, _ Message) error { open = append(open, r); return nil }
		p := w.DialTo(w.Server.WideAddr())
		p.Send(strings.Repeat("hook\n", count))
		equal(w.t, "they are counted", w.Server.Stats().Memory.Used > count*100, true)
		w.onLoop(func() {
			for i, r := range slices.Backward(open[count/2:]) {
				_ = errors.Join(r.Conn().Write(fmt.Append(nil, i)), r.Send(nil))
			}
		})
		w.Advance(2 * time.Second)
		want := bytes.Repeat([]byte("timeout\n"), count/2)
		for i := range count / 2 {
			want = fmt.Append(want, i, "\n\n")
		}
		p.Expect(string(want))
	})
}

func TestALateReportNamesItsOwnSender(t *testing.T) {
	simulate(t, func(w world) {
		for _, name := range []string{"a", "b"} {
			w.DialTo(w.Server.DatagramAddr()).Send("later " + name + "\n")
		}
		c := w.reply("a").Conn()
		var sender string
		w.onLoop(func() {
			sender = c.RemoteAddr().String()
			c.Report("upstream failed", loop.ErrClosed)
		})
		w.logged("remote=" + sender + " ")
	})
}
