package connections

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestPauseHoldsBufferedFrames(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, msg []byte) error { c.Pause(); return c.Write(msg) }}})
	p := s.connect(s.PlainAddr())
	p.Send("a\nb\n")
	p.Expect("a\n")
	p.Send("c\n")
	p.CloseWrite()
	expectRest(t)
	for _, next := range []string{"b", "c"} {
		p.on(func(c Conn) { _ = say("resume")(c); c.Resume() })
		p.Expect("resume\n" + next + "\n")
	}
	s.expectOpen()
	p.on(Conn.Resume)
	equal(t, "the rest", p.Rest(), "")
	s.expectClose(nil)
}

func TestHoldsAreSeparate(t *testing.T) {
	for _, order := range []string{"pab", "pba", "apb", "abp", "bpa", "bap"} {
		t.Run(order, func(t *testing.T) {
			work, finished, messages := newGate(), make(chan bool, 1), atomic.Int32{}
			s := start(t, Script{Hooks: Hooks{Message: func(c Conn, msg []byte) error {
				if messages.Add(1) > 1 {
					return c.Write(msg)
				}
				c.Pause()
				return errors.Join(say(big)(c), c.Await(work.work, func(Conn, error) error { finished <- true; return nil }))
			}}})
			p := s.connect(s.NarrowAddr())
			p.Send("hold\nnext\n")
			work.reached(t)
			for _, hold := range order {
				p.turn()
				equal(t, "messages", messages.Load(), 1)
				switch hold {
				case 'p':
					p.on(Conn.Resume)
				case 'a':
					work.open()
					testkit.Receive(t, "then", finished)
				case 'b':
					p.Expect(big + "\n")
				}
			}
			p.Expect("next\n")
		})
	}
}

func TestWatermarks(t *testing.T) {
	writable := make(chan bool, 1)
	s := start(t, Script{Hooks: Hooks{Writable: func(c Conn) error { writable <- c.Writable(); return nil }}})
	p := s.connect(s.NarrowAddr())
	p.on(func(c Conn) {
		_ = say(big[:4<<10-1])(c)
		equal(t, "Writable at the high mark", c.Writable(), true)
		_ = c.Write(nil)
		equal(t, "Writable above it", c.Writable(), false)
		_ = say(big)(c)
	})
	expectRest(t)
	equal(t, "OnWritables of a stalled peer", len(writable), 0)
	p.Expect(big[:4<<10-1] + "\n\n" + big + "\n")
	equal(t, "Writable in OnWritable", testkit.Receive(t, "OnWritable", writable), true)
	p.ping()
	equal(t, "further OnWritables", len(writable), 0)
}

// A handler that fills the output in each OnWritable must still hear its peer.
func TestStreamingDoesNotStarveInput(t *testing.T) {
	chunk := strings.Repeat("x", 1000)
	fill := func(c Conn) error {
		for c.Writable() {
			_ = say(chunk)(c)
		}
		return nil
	}
	s := start(t, Script{Hooks: Hooks{Open: fill, Writable: fill}})
	p := s.connect(s.NarrowAddr())
	for range 3 {
		p.Send("ping\n")
		for n := 0; p.Line() != "ping"; n++ {
			if n > 50_000 {
				t.Fatal("the message is never handled")
			}
		}
		p.Expect(chunk + "\n")
	}
}

func TestHardCap(t *testing.T) {
	var handled atomic.Int32
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, _ []byte) error {
		handled.Add(1)
		return say(big[:1024])(c)
	}}})
	p := s.connect(s.CappedAddr())
	p.Send(lines(4000))
	s.expectClose(loop.ErrWriteOverflow)
	equal(t, "decoded past the high watermark, and not past the cap", handled.Load() > 500 && handled.Load() < 4000, true)
	p.expectReset()
}

func TestSendWithoutReading(t *testing.T) {
	input := strings.Repeat(big, 8)
	sent := []byte(input) // now, so that the client adds nothing to the heap
	s := start(t, Script{})
	p, before := s.connect(s.RawAddr()), heapInUse()
	p.background(func() { _, _ = p.Write(sent) }) // a failure shows in what comes back
	p.untilUnwritable()
	expectRest(t)
	if grown := heapInUse() - before; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	s.connect(s.PlainAddr()).ping()
	p.Expect(input)
}

func TestPipelinedHugeReplies(t *testing.T) {
	const requests = 20 // whose replies together pass max_write_buffer
	var handled atomic.Int32
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, _ []byte) error { handled.Add(1); return say(big)(c) }}})
	p := s.connect(s.NarrowAddr())
	p.Send(lines(requests))
	p.untilUnwritable()
	expectRest(t)
	equal(t, "requests handled", handled.Load(), 1)
	for range requests {
		p.Expect(big + "\n")
	}
}

func TestProxyPausesTheSender(t *testing.T) {
	var from, to Conn
	s := start(t, Script{Hooks: Hooks{
		Message: func(c Conn, msg []byte) error {
			err := to.Write(msg)
			if !to.Writable() {
				c.Pause()
			}
			return err
		},
		Writable: func(Conn) error { from.Resume(); return nil },
	}})
	sender, reader := s.connect(s.CappedAddr()), s.connect(s.CappedAddr())
	sender.on(func(Conn) { from, to = sender.c, reader.c })
	sender.pour(big) // four times max_write_buffer
	reader.untilUnwritable()
	expectRest(t)
	s.expectOpen()
	reader.Expect(big)
	s.expectClose(nil)
}
