package replies

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// forget sends n thousand requests that nobody answers, and returns the errors that they meet.
func (w world) forget(p *looptest.Peer, thousands int) (refusals []error) {
	w.Hook = func(reply, Message) error { return nil }
	w.OnFailure = func(_ conn, err error) error { refusals = append(refusals, err); return nil }
	for range thousands {
		p.Send(strings.Repeat("hook\n", 1000))
	}
	w.onLoop(func() { w.OnFailure = func(conn, error) error { return nil } })
	return refusals
}

func TestOpenRepliesHoldUpNoOtherSender(t *testing.T) {
	simulate(t, func(w world) {
		slow, other := w.DialTo(w.Server.ForwarderAddr()), w.DialTo(w.Server.ForwarderAddr())
		defer w.Advance(time.Minute)
		equal(t, "refusals", len(w.forget(slow, 65)), 0)
		other.Send("now a\n")
		other.Expect("a\n")
		equal(t, "refusals", len(w.forget(slow, 1)), 66000-65536)
	})
}

func TestPastInFlightADatagramIsRefused(t *testing.T) {
	simulate(t, func(w world) {
		slow, other := w.DialTo(w.Server.DatagramAddr()), w.DialTo(w.Server.DatagramAddr())
		w.OnFailure = func(c conn, err error) error { return c.Write(fmt.Append(nil, errors.Is(err, loop.ErrFull))) }
		slow.Send("later a\nlater b\nlater c\nlater d\n")
		other.Send("now e\nblock f\nplain g\n")
		other.Expect("true\ntrue\ng\n")
		lost := w.Server.Stats().Listeners["datagram"].Discarded
		equal(t, "discards and their bytes", fmt.Sprint(lost.Count, lost.Input), "2 14")

		w.answer("a")
		other.Send("block h\nnow i\n") // work comes back, so that is worth the wait
		other.Expect("")
		w.finish("h")
		other.Expect("h\ni\n")
	})
}

func TestOpenRepliesLeaveHalfOfTheBudget(t *testing.T) {
	t.Setenv("REPLIES_MAX_BUFFERED", "20MiB")
	simulate(t, func(w world) {
		defer w.Advance(time.Minute)
		refusals := w.forget(w.DialTo(w.Server.ForwarderAddr()), 65)
		if used := w.Server.Stats().Memory.Used; len(refusals) == 0 || !errors.Is(refusals[0], loop.ErrOverBudget) || used > 11<<20 {
			t.Errorf("%d bytes are in use, after %d refusals", used, len(refusals))
		}
	})
}

func TestDatagramsLeaveThePoolsQueueToOthers(t *testing.T) {
	t.Setenv("REPLIES_QUEUE", "4096")
	simulate(t, func(w world) {
		p := w.DialTo(w.Server.ForwarderAddr())
		for i := range 260 {
			p.Send(fmt.Sprintf("block %d\n", i))
		}
		equal(t, "queued", w.Server.Stats().Blocking.Queued, 256-4)
		for i := range 260 {
			w.finish(fmt.Sprint(i))
		}
	})
}
