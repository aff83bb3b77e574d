package looptest_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A waiter answers "echo" at once, and leaves the other requests to the test.
type waiter struct {
	open     []loop.Reply[packet]
	contexts []context.Context
	kept     packet
}

func (w *waiter) OnMessage(r loop.Reply[packet], p packet) error {
	if p.op == "echo" {
		return r.Send(p)
	}
	w.open, w.contexts, w.kept = append(w.open, r), append(w.contexts, r.Context()), p
	return nil
}

func (*waiter) OnError(c conn, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return c.Write(op("late"))
	}
	return c.Write(op(err.Error()))
}

func (w *waiter) answer(h *looptest.Harness[packet, packet], i int, p packet) (err error) {
	h.Do(func(conn) { err = w.open[i].Send(p) })
	return err
}

func TestReplyOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := new(waiter)
		h := looptest.Reply(t, w)
		h.Send(op("wait", "ab"), op("echo", "next"))
		h.Expect()
		equal(t, string(w.kept.args[0]), "\xdb\xdb")
		equal(t, w.answer(h, 0, op("done")), nil)
		h.Expect(op("done"), op("echo", "next"))
		equal(t, w.answer(h, 0, op("again")), loop.ErrAnswered)
		h.Expect()
	})
}

func TestRepliesKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := new(waiter)
		h := looptest.Reply(t, w, looptest.InFlight(300))
		h.Send(op("wait"), op("echo", "borrowed"), op("wait"))
		h.Do(func(c conn) {
			equal(t, w.open[1].Conn().Write(op("part")), nil)
			w.open[1].Fail(errBad)
			equal(t, c.Write(op("push")), nil)
		})
		h.Expect(op("push"))
		equal(t, w.open[0].Ref().Send(op("first")), nil)
		h.Expect(op("first"), op("echo", "borrowed"), op("part"), op("bad op"))

		w.open = nil
		var want []packet
		for i := range 300 {
			h.Send(op("wait"))
			want = append(want, op(strconv.Itoa(i)))
		}
		for i := 299; i >= 0; i-- {
			equal(t, w.answer(h, i, want[i]), nil)
		}
		h.Expect(want...)
	})
}

func TestRepliesInAnyOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := new(waiter)
		h := looptest.Reply(t, w, looptest.InFlight(2), looptest.AnyOrder())
		h.Send(op("wait"), op("echo"), op("wait"), op("echo", "held"))
		h.Expect(op("echo"))
		equal(t, w.answer(h, 1, op("second")), nil)
		h.Expect(op("second"), op("echo", "held"))
	})
}

func TestReplyTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := new(waiter)
		h := looptest.Reply(t, w, looptest.InFlight(2), looptest.ReplyTimeout(time.Second))
		h.Send(op("wait"), op("echo"))
		h.Advance(time.Second - 1)
		h.Expect()
		h.Advance(1)
		h.Expect(op("late"), op("echo"))
		equal(t, w.contexts[0].Err() != nil, true)
		equal(t, w.answer(h, 0, op("done")), loop.ErrAnswered)
	})
}

func TestReplyToAPeerThatLeaves(t *testing.T) {
	for _, cancels := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var options []looptest.Option
			if cancels {
				options = append(options, looptest.CancelOnEOF())
			}
			w := new(waiter)
			h := looptest.Reply(t, w, options...)
			h.Send(op("wait"))
			h.CloseWrite()
			equal(t, w.contexts[0].Err() != nil, cancels)
			equal(t, w.answer(h, 0, op("done")), nil)
			h.Expect(op("done"))
			equal(t, h.Cause(), nil)
		})
	}
	synctest.Test(t, func(t *testing.T) {
		w := new(waiter)
		h := looptest.Reply(t, w)
		h.Send(op("wait"))
		h.Reset()
		equal(t, w.contexts[0].Err(), context.Canceled)
		equal(t, w.open[0].Ref().Send(op("done")), loop.ErrAnswered)
	})
}

// A sleeper echoes after a second for each byte of its argument.
type sleeper struct{}

func (sleeper) Serve(_ context.Context, p packet) (packet, error) {
	time.Sleep(time.Duration(len(p.args[0])) * time.Second)
	return p, nil
}

func TestOverlappingCallsKeepTheirMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Serve(t, sleeper{}, looptest.InFlight(3))
		h.Send(op("a", "aaa"), op("b", "b"), op("c", "cc"))
		h.Advance(2 * time.Second)
		h.Expect()
		h.Advance(time.Second)
		h.Expect(op("a", "aaa"), op("b", "b"), op("c", "cc"))
	})
}
