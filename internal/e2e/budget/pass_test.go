package budget

import (
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/looptest"
)

// afterAShortage returns a peer that began a 600 KiB upload while memory was short, which it no longer is.
func afterAShortage(n network) *looptest.Peer {
	var crowd []*looptest.Peer
	for range 22 {
		crowd = append(crowd, n.begin(200*kiB))
	}
	slow := n.Dial()
	slow.Send(padded("size", miB)[:600*kiB])
	for _, p := range crowd {
		p.Reset()
	}
	for range 10 {
		slow.Send("x")
		n.Advance(100 * time.Millisecond)
	}
	atMost(n.t, "the memory in use", n.used(), limit/4)
	return slow
}

func TestThePassIsGivenBackAfterAShortage(t *testing.T) {
	t.Run("reply", func(t *testing.T) {
		simulate(t, func(t *testing.T, n network) {
			slow, p := afterAShortage(n), n.Dial()
			p.Send(frame("make 9000000"))
			equal(t, "the reply's size", len(p.Output()), 9000004)
			slow.Reset()
		})
	})
	t.Run("request", func(t *testing.T) {
		simulate(t, func(t *testing.T, n network) {
			slow, p := afterAShortage(n), n.Dial()
			p.Send(padded("size", 5*miB))
			for range 20 {
				slow.Send("x")
				n.Advance(100 * time.Millisecond)
			}
			equal(t, "the reply", p.Output(), frame("5242880"))
			slow.Reset()
		})
	})
}

func TestASilentHolderDoesNotKeepThePass(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		var crowd []*looptest.Peer
		for range 22 {
			crowd = append(crowd, n.begin(200*kiB))
		}
		silent := n.begin(600 * kiB)
		for _, p := range crowd {
			p.Reset()
		}
		n.Advance(time.Hour)
		p := n.Dial()
		p.Send(frame("make 9000000"))
		equal(t, "the reply's size", len(p.Output()), 9000004)
		silent.Reset()
	})
}
