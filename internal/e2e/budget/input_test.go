package budget

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestNothingIsDroppedWhileThereIsRoom(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		p := n.begin(3 * miB)
		if used := n.used(); used < 3*miB || used > 5*miB {
			t.Errorf("%d bytes are counted for 3 MiB", used)
		}
		n.Advance(time.Hour)
		p.Send("x")
		p.Expect(frame(strconv.Itoa(3 * miB)))
		equal(t, "the memory in use", n.used(), 0)
	})
}

func TestUnfinishedMessagesAreHeldAndThenDropped(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		var peers []*looptest.Peer
		for range 10 {
			peers = append(peers, n.begin(2*miB))
			n.expectServed()
		}
		atMost(t, "the memory in use", n.used(), limit+4*miB)
		equal(t, "the last is held", peers[9].Unread() > 0, true)
		n.Advance(400 * time.Millisecond)
		equal(t, "drops before anyone has stalled", n.dropped("frames"), 0)

		n.Advance(time.Minute)
		n.expectServed()
		atMost(t, "the memory in use", n.used(), limit+4*miB)
		var left []*looptest.Peer
		for _, p := range peers {
			if p.Closed() {
				p.Expect(frame("no room"))
				continue
			}
			p.Send("x")
			left = append(left, p)
		}
		n.Advance(100 * time.Millisecond) // any of them may have the pass, for which the others wait
		for _, p := range left {
			p.Expect(frame(strconv.Itoa(2 * miB)))
		}
		dropped := len(peers) - len(left)
		equal(t, "some are dropped, and some not", dropped > 0 && dropped < len(peers), true)
		equal(t, "the metric", n.dropped("frames"), dropped)
		equal(t, "log lines", strings.Count(n.log.String(), "dropping a connection to free memory"), dropped)
	})
}

func TestTheLargestGoFirst(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		small, large := n.begin(300*kiB), n.begin(1500*kiB)
		withPass, waiting := n.begin(5*miB), n.begin(3*miB)
		equal(t, "the last is held", waiting.Unread() > 0, true)
		n.Advance(time.Second)
		equal(t, "the small one is closed", small.Closed(), false)
		equal(t, "the large one is closed", large.Closed(), true)
		equal(t, "the one that stalled with the pass is closed", withPass.Closed(), true)
		waiting.Send("x")
		waiting.Expect(frame(strconv.Itoa(3 * miB)))
	})
}

// The loops list their holders in turn, so a busy one makes the others' lists old.
func TestOneThatHasLetGoIsNotDropped(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		large, withPass := n.begin(1500*kiB), n.begin(5*miB)
		n.Dial() // on the busy loop
		waiting, busy := n.begin(3*miB), make(chan struct{})
		testkit.Must(t, n.Server.WorkerGroup().Loop(2).Execute(func() { <-busy }))
		n.Advance(time.Second)
		withPass.Send("x")
		waiting.Send("x")
		large.Send("x")
		n.Advance(100 * time.Millisecond)
		large.Expect(frame(strconv.Itoa(1500 * kiB)))

		close(busy)
		n.Advance(time.Second)
		equal(t, "drops", n.dropped("frames"), 0)
		large.Send(frame("hello"))
		large.Expect(frame("hello"))
	})
}

// Each has half its message when memory runs short, so to hold them all would be a deadlock.
func TestHalfMessagesAllFinish(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		whole := padded("size", 3*miB)
		var peers []*looptest.Peer
		for range 12 {
			peers = append(peers, n.Dial())
		}
		for rest := whole; rest != ""; {
			piece := rest[:min(len(rest), 100*kiB)]
			rest = rest[len(piece):]
			for _, p := range peers {
				p.Send(piece)
			}
			atMost(t, "the memory in use", n.used(), limit+5*miB)
		}
		n.Advance(time.Second)
		for _, p := range peers {
			p.Expect(frame(strconv.Itoa(3 * miB)))
		}
	})
}

func TestSmallHoldersCountToo(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		tiny := n.Dial()
		tiny.Send(frame("hello")[:6])
		for range 200 {
			n.begin(100 * kiB)
			atMost(t, "the memory in use", n.used(), limit+256*kiB)
		}
		tiny.Send("llo")
		tiny.Expect(frame("hello"))
		n.Advance(2 * time.Second)
		equal(t, "some are dropped", n.dropped("frames") > 0, true)
	})
}

// A short message that work has borrowed keeps the loop's whole block alive.
func TestBorrowedBlocksCount(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		var peers []*looptest.Peer
		for range 60 {
			peers = append(peers, n.Dial())
			peers[len(peers)-1].Send(padded("wait", 50*kiB))
		}
		if used := n.used(); used < 60*50*kiB {
			t.Errorf("only %d bytes are counted", used)
		}
		for _, p := range peers {
			p.Reset()
		}
		equal(t, "the memory in use", n.used(), 0)
	})
}

func TestAHoldForMemoryIsWaitedOutByAShutdown(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		stalled := []*looptest.Peer{n.begin(4 * miB), n.begin(4 * miB), n.begin(300 * kiB)}
		held := n.Dial()
		held.Send(padded("size", 4*miB))
		equal(t, "it is held", held.Unread() > 0, true)
		n.Shutdown()
		for _, p := range stalled {
			p.Reset()
		}
		n.Advance(time.Second)
		held.Expect(frame(strconv.Itoa(4 * miB)))
	})
}

func TestAWaitForThePassHasAnEnd(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		working, waiting := n.Dial(), n.Dial()
		working.Send(padded("wait", 10*miB))
		waiting.Send(padded("size", 10*miB))
		n.Advance(4 * time.Second)
		equal(t, "it is closed early", waiting.Closed(), false)
		n.Advance(2 * time.Second)
		waiting.Expect(frame("no room"))
		equal(t, "the one with work under way is closed", working.Closed(), false)
	})
}

func TestASlowMessageCostsThoseBehindItNothing(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		slow, whole := n.Dial(), padded("size", 6*miB)
		slow.Send(whole[:5*miB])
		var peers []*looptest.Peer
		for range 6 {
			peers = append(peers, n.Dial())
			peers[len(peers)-1].Send(padded("size", 3*miB))
		}
		for at := 5 * miB; at < len(whole); at += 100 * kiB {
			n.Advance(300 * time.Millisecond)
			slow.Send(whole[at:min(at+100*kiB, len(whole))])
		}
		n.Advance(time.Second)
		for _, p := range peers {
			p.Expect(frame(strconv.Itoa(3 * miB)))
		}
	})
}
