package connections

import (
	"bytes"
	"context"
	"runtime"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestServeKeepsOrder(t *testing.T) {
	s := start(t, Script{Serve: func(_ context.Context, msg []byte) ([]byte, error) {
		if bytes.HasSuffix(msg, []byte("0")) {
			runtime.Gosched()
		}
		return msg, nil
	}})
	p, input := s.connect(s.ServedAddr()), lines(2000)
	p.pour(input)
	equal(t, "the replies", p.Rest(), input)
	s.expectClose(nil)
}

func TestServeFails(t *testing.T) {
	for name, c := range map[string]struct {
		fail  func() error
		check func(*testing.T, error)
	}{
		"error":  {func() error { return errTest }, func(t *testing.T, err error) { is(t, "the cause", err, errTest) }},
		"panic":  {explode, isA[*loop.PanicError]},
		"Goexit": {func() error { runtime.Goexit(); return nil }, isA[*loop.PanicError]},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Script{Serve: func(_ context.Context, msg []byte) ([]byte, error) { return msg, c.fail() }})
			for range 10 { // more than the pool holds
				p := s.connect(s.ServedAddr())
				p.Send("x\n")
				p.expectReset()
				c.check(t, s.cause())
			}
		})
	}
}

func TestBorrowedBytesOutlastOtherTraffic(t *testing.T) {
	for name, pieces := range map[string][]string{"one read": {"borrowed\nnext\n"}, "two reads": {"borr", "owed\nnext\n"}} {
		t.Run(name, func(t *testing.T) {
			work := newGate()
			s := start(t, Script{Serve: work.serve})
			p, other := s.connect(s.ServedAddr()), s.connect(s.PlainAddr())
			for _, piece := range pieces {
				p.Send(piece)
				p.turn()
			}
			work.reached(t)
			p.Send("later\n")
			other.Send("overwri")
			other.turn()
			other.pour("tten\n" + big)
			other.Expect("overwritten\n" + big)
			work.open()
			p.Expect("borrowed\nnext\nlater\n")
		})
	}
}

func TestWhileAwaiting(t *testing.T) {
	work := newGate()
	s := start(t, Script{Serve: work.serve})
	p := s.connect(s.ServedAddr())
	p.pour("reply\n") // whose FIN cancels nothing
	work.reached(t)
	testkit.Must(t, p.c.Ref().Do(func(c Conn) {
		is(t, "a second Await", c.Await(noWork, nil), loop.ErrAwaiting)
		_ = say("task")(c)
		c.After(0, say("timer"))
	}))
	p.Expect("task\ntimer\n")
	expectRest(t)
	work.open()
	equal(t, "the rest", p.Rest(), "reply\n")
}

func TestThenAwaitsAgain(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, msg []byte) error {
		return c.Await(func(context.Context) error { return errTest }, func(c Conn, err error) error {
			is(t, "the work's error", err, errTest)
			return c.Await(noWork, func(c Conn, _ error) error { return c.Write(msg) })
		})
	}}})
	p := s.connect(s.PlainAddr())
	p.pour(lines(100))
	equal(t, "the replies", p.Rest(), lines(100))
}

func TestStageAwaitsAndIsGivenTheMessageAgain(t *testing.T) {
	checked, seen := false, ""
	s := start(t, Script{
		First: Hooks{Message: func(c Conn, msg []byte) error {
			if seen += string(msg); checked {
				checked = false
				return nil
			}
			return c.Await(noWork, func(Conn, error) error {
				if string(msg) == "b" {
					return loop.Drop
				}
				checked = true
				return nil
			})
		}},
		Hooks: Hooks{Message: func(c Conn, msg []byte) error {
			return c.Await(noWork, func(c Conn, _ error) error { return c.Write(msg) })
		}},
	})
	p := s.connect(s.FullAddr())
	p.Send("a\nb\nc\n")
	p.Expect("a\nc\n")
	p.on(func(Conn) { equal(t, "the stage's messages", seen, "aabcc") })
}

func TestPoolIsBounded(t *testing.T) {
	const workers, queue = 4, 4
	work := newGate()
	s := start(t, Script{Serve: work.serve})
	var accepted []peer
	for range workers + queue {
		p := s.connect(s.ServedAddr())
		p.Send("x\n")
		p.turn()
		accepted = append(accepted, p)
	}
	expectRest(t)
	equal(t, "running", len(work.entered), workers)
	s.connect(s.PlainAddr()).on(func(c Conn) { is(t, "an Await", c.Await(noWork, nil), loop.ErrFull) })

	// A connection that goes while its work is queued gives up its place.
	accepted[workers].Reset()
	s.expectClose(syscall.ECONNRESET)
	accepted[workers] = s.connect(s.ServedAddr())
	accepted[workers].Send("x\n")
	expectRest(t)
	s.expectOpen()

	work.open()
	for _, p := range accepted {
		p.Expect("x\n")
	}
	equal(t, "work that ran", len(work.entered), workers+queue)
}

func TestCloseCancelsWorkAndWaitsForIt(t *testing.T) {
	running, stubborn := newGate(), newGate()
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, msg []byte) error {
		return c.Await(func(ctx context.Context) error {
			is(t, "the context", running.work(ctx), context.Canceled)
			err := stubborn.work(t.Context())
			equal(t, "the message", string(msg), "mine")
			return err
		}, func(Conn, error) error { t.Error("then ran"); return nil })
	}}})
	p := s.connect(s.PlainAddr())
	p.Send("mine\n")
	running.reached(t)
	p.on(func(c Conn) { c.Close(errTest) })
	stubborn.reached(t)
	equal(t, "the output", p.Rest(), "")
	p.turn()
	s.expectOpen()
	stubborn.open()
	s.expectClose(errTest)
}

func TestCloseBeforeTheWorkBegins(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Open: func(c Conn) error {
		defer c.Close(nil)
		is(t, "Await", c.Await(func(context.Context) error { t.Error("the work ran"); return nil }, nil), nil)
		return nil
	}}})
	for range 10 { // more than the pool holds
		s.connect(s.PlainAddr())
		s.expectClose(nil)
	}
}
