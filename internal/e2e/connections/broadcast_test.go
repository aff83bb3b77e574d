package connections

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// startBroadcasting starts two loops, and a connection on each. Hooks can use
// *each once they run.
func startBroadcasting(t *testing.T, each *loop.Each[Tally], hooks Hooks) (s *server, sender, other peer) {
	given := make(chan loop.Each[Tally], 1)
	s = startOn(t, 2, Script{Hooks: hooks, Run: func(_ context.Context, e loop.Each[Tally]) error { given <- e; return nil }})
	sender, other = s.connect(s.PlainAddr()), s.connect(s.PlainAddr())
	e := testkit.Receive(t, "Run", given)
	sender.on(func(Conn) { *each = e })
	return s, sender, other
}

func TestBroadcastHoldsItsSenderAndLosesNothing(t *testing.T) {
	var each loop.Each[Tally]
	var heard [2][]string
	_, sender, other := startBroadcasting(t, &each, Hooks{Message: func(c Conn, msg []byte) error {
		line := string(msg) + "\n"
		_ = c.Write(msg)
		return each.Broadcast(c, func(tally *Tally) { heard[tally.Loop.Index()] = append(heard[tally.Loop.Index()], line) })
	}})
	release := other.block()
	for each.Do(each.Index(other.c.Loop()), func(*Tally) {}) == nil { // until its queue is full
	}
	text := lines(1000)
	sender.pour(text)
	sender.Expect(text[:8])
	sender.turn()
	sender.on(func(c Conn) {
		equal(t, "held", c.Held(), true)
		equal(t, "lines heard while one loop is stuck", len(heard[c.Loop().Index()]), 1)
	})
	release()
	equal(t, "the replies", sender.Rest(), text[8:])
	for _, p := range []peer{sender, other} {
		p.on(func(c Conn) { equal(t, "what a loop heard", strings.Join(heard[c.Loop().Index()], ""), text) })
	}
}

func TestBroadcastFromOnClose(t *testing.T) {
	var each loop.Each[Tally]
	ran := make(chan int, 4)
	s, sender, _ := startBroadcasting(t, &each, Hooks{Close: func(c Conn, cause error) {
		if cause != nil {
			is(t, "Broadcast", each.Broadcast(c, func(tally *Tally) { ran <- tally.Loop.Index() }), nil)
		}
	}})
	sender.on(func(c Conn) { c.Abort(errTest) })
	s.expectClose(errTest)
	loops := []int{testkit.Receive(t, "a loop", ran), testkit.Receive(t, "the other", ran)}
	slices.Sort(loops)
	equal(t, "the loops", [2]int(loops), [2]int{0, 1})
}

func TestBroadcastsAreBoundedAndSurviveAPanic(t *testing.T) {
	var each loop.Each[Tally]
	s, sender, _ := startBroadcasting(t, &each, Hooks{})
	sender.on(func(c Conn) {
		is(t, "the first", each.Broadcast(c, func(*Tally) { _ = explode() }), nil)
		accepted := 1
		for each.Broadcast(c, func(*Tally) {}) == nil {
			accepted++
		}
		equal(t, "broadcasts under way", accepted, 4096)
	})
	sender.ping()
	s.log.Await(t, "connections.explode")
}
