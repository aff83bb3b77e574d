package connections

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestHandlesAfterClose(t *testing.T) {
	s := start(t, Script{})
	old := s.connect(s.PlainAddr())
	ref := old.c.Ref()
	old.Reset()
	is(t, "the cause", s.cause(), syscall.ECONNRESET)

	fresh := s.connect(s.PlainAddr()) // takes the same descriptor
	old.on(func(c Conn) {
		is(t, "Write", c.Write([]byte("stale")), loop.ErrClosed)
		is(t, "CloseWrite", c.CloseWrite(), loop.ErrClosed)
		is(t, "Await", c.Await(noWork, nil), loop.ErrClosed)
		equal(t, "Writable", c.Writable(), false)
		timer := c.After(0, func(Conn) error { t.Error("a timer ran"); return nil })
		timer.Reset(0)
		equal(t, "Stop", timer.Stop(), false)
		c.Resume()
		c.Pause()
		c.Close(errTest)
		c.Abort(errTest)
		equal(t, "RemoteAddr", c.RemoteAddr().String(), old.LocalAddr().String())
		equal(t, "LocalAddr", c.LocalAddr().String(), s.PlainAddr().String())
		equal(t, "the same Ref", c.Ref() == ref && c.Ref() != fresh.c.Ref() && c != fresh.c, true)
	})
	is(t, "Send", ref.Send([]byte("stale")), loop.ErrClosed)
	is(t, "Do", ref.Do(func(Conn) { t.Error("a task ran") }), loop.ErrClosed)
	fresh.ping()
	s.expectOpen()
}

func TestZeroHandles(t *testing.T) {
	var c Conn
	is(t, "Write", c.Write(nil), loop.ErrClosed)
	is(t, "Await", c.Await(noWork, nil), loop.ErrClosed)
	is(t, "CloseWrite", c.CloseWrite(), loop.ErrClosed)
	is(t, "Send", c.Ref().Send(nil), loop.ErrClosed)
	is(t, "Do", c.Ref().Do(nil), loop.ErrClosed)
	c.Pause()
	c.Resume()
	c.Close(nil)
	c.Abort(nil)
}

func TestWriteEncodesBeforeItReturns(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Open: func(c Conn) error {
		msg := []byte("one")
		err := c.Write(msg)
		copy(msg, "two")
		return errors.Join(err, c.Write(msg))
	}}})
	s.connect(s.PlainAddr()).Expect("one\ntwo\n")
}

func TestNoReentry(t *testing.T) {
	for name, act := range map[string]func(Conn){
		"Write":      func(c Conn) { _, _ = c.Write([]byte(big)), c.Write([]byte(big)) }, // the second overflows
		"Close":      func(c Conn) { c.Close(nil) },
		"Abort":      func(c Conn) { c.Abort(nil) },
		"CloseWrite": func(c Conn) { _ = c.CloseWrite() },
		"Resume":     Conn.Resume,
	} {
		t.Run(name, func(t *testing.T) {
			inside := false
			check := func() { equal(t, "inside another callback", inside, false) }
			s := start(t, Script{Hooks: Hooks{
				Message: func(c Conn, _ []byte) error { check(); c.Pause(); return nil },
				Close:   func(Conn, error) { check() },
			}})
			p := s.connect(s.CappedAddr())
			p.Send("one\ntwo\n")
			p.turn()
			p.on(func(c Conn) {
				inside = true
				_ = c.Ref().Do(func(Conn) { check() })
				_ = c.Await(noWork, func(Conn, error) error { check(); return nil })
				c.After(0, func(Conn) error { check(); return nil })
				act(c)
				inside = false
			})
			p.turn()
			p.Reset()
			_ = s.cause()
		})
	}
}

func TestRefKeepsOrder(t *testing.T) {
	const senders, each = 4, 500
	s := start(t, Script{})
	p := s.connect(s.PlainAddr())
	for sender := range senders {
		p.background(func() {
			var msg []byte // reused, so Send must copy it
			for i := range each {
				msg = fmt.Append(msg[:0], sender, i)
				for errors.Is(p.c.Ref().Send(msg), loop.ErrFull) {
					runtime.Gosched()
				}
			}
		})
	}
	var next [senders]int
	for range senders * each {
		var sender, i int
		_, err := fmt.Sscan(p.Line(), &sender, &i)
		testkit.Must(t, err)
		equal(t, "the next message", i, next[sender])
		next[sender]++
	}
}

func TestRefOnAFullQueue(t *testing.T) {
	s := start(t, Script{})
	busy, quiet := s.connect(s.PlainAddr()), s.connect(s.PlainAddr())
	release := busy.block()
	for range 64 {
		testkit.Must(t, busy.c.Ref().Send([]byte("x")))
	}
	is(t, "a Send too many", busy.c.Ref().Send([]byte("lost")), loop.ErrFull)
	is(t, "a first Send", quiet.c.Ref().Send([]byte("first")), nil)
	is(t, "a second task", quiet.c.Ref().Do(func(Conn) { t.Error("a refused task ran") }), loop.ErrFull)
	release()
	busy.Expect(strings.Repeat("x\n", 64))
	quiet.Expect("first\n")
	busy.ping()
}

func TestCloseDropsLaterTasks(t *testing.T) {
	s := start(t, Script{})
	p := s.connect(s.PlainAddr())
	ref, release := p.c.Ref(), p.block()
	testkit.Must(t, errors.Join(
		ref.Send([]byte("before")),
		ref.Do(func(c Conn) { c.Close(errTest) }),
		ref.Do(func(Conn) { t.Error("a task ran after the close") }),
	))
	release()
	equal(t, "the output", p.Rest(), "before\n")
	s.expectClose(errTest)
}

func TestTimers(t *testing.T) {
	s := start(t, Script{})
	p := s.connect(s.PlainAddr())
	var first loop.Timer
	p.on(func(c Conn) {
		first = c.After(0, say("first"))
		stopped := c.After(0, say("stopped"))
		c.After(0, say("postponed")).Reset(time.Hour)
		c.After(time.Hour, say("second")).Reset(time.Millisecond)
		c.After(time.Millisecond, say("third"))
		equal(t, "Stop", stopped.Stop(), true)
		equal(t, "a second Stop", stopped.Stop(), false)
	})
	p.Expect("first\nsecond\nthird\n")
	begin := time.Now()
	p.on(func(Conn) {
		equal(t, "Stop after the run", first.Stop(), false)
		first.Reset(20 * time.Millisecond)
	})
	p.Expect("first\n")
	equal(t, "early", time.Since(begin) < 20*time.Millisecond, false)
	p.on(func(c Conn) {
		c.After(0, func(Conn) error { t.Error("a timer outlived the close"); return nil })
		c.Close(nil)
	})
	equal(t, "the rest", p.Rest(), "")
	p.turn()
}

func TestStateScopes(t *testing.T) {
	eaches := make(chan loop.Each[Tally], 1)
	s := startOn(t, 2, Script{Run: func(_ context.Context, each loop.Each[Tally]) error {
		eaches <- each
		return nil
	}})
	for _, want := range []string{"1 1 1\n2 2 2\n", "1 1 3\n2 2 4\n", "1 3 5\n2 4 6\n"} {
		client := testkit.Dial(t, s.StatefulAddr())
		client.Send("\n\n")
		client.Expect(want)
	}
	each, tallies := testkit.Receive(t, "Run", eaches), make(chan Tally, 1)
	equal(t, "Len", each.Len(), 2)
	for i, want := range []int{4, 2} {
		testkit.Must(t, each.Do(i, func(tally *Tally) { tallies <- *tally }))
		tally := testkit.Receive(t, "Each.Do", tallies)
		equal(t, "messages", tally.Messages, want)
		equal(t, "Index", each.Index(tally.Loop), i)
	}
}
