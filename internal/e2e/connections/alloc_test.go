//go:build !race

package connections

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

func TestEchoDoesNotAllocate(t *testing.T) {
	var deadline loop.Timer
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, msg []byte) error {
		deadline.Reset(time.Hour)
		return c.Write(msg)
	}}})
	for name, addr := range map[string]net.Addr{"raw": s.RawAddr(), "lines": s.PlainAddr()} {
		expectNoAllocations(t, name, s.connect(addr), "ping\n")
	}
	p := s.connect(s.TimedAddr())
	p.on(func(c Conn) { deadline = c.After(time.Hour, say("late")) })
	expectNoAllocations(t, "idle timeouts and a timer", p, "ping\n")
}

// The spare buffers of one size must not keep out those that are needed now.
func TestSplitFramesDoNotAllocateAfterABurst(t *testing.T) {
	s := start(t, Script{})
	var burst []peer
	for range 20 {
		p := s.connect(s.PlainAddr())
		p.Send(strings.Repeat("x", 100<<10))
		burst = append(burst, p)
	}
	p := s.connect(s.PlainAddr())
	expectRest(t)
	// These hold on to the small spares.
	for size := 256; size <= 64<<10; size *= 2 {
		for range 3 {
			s.connect(s.PlainAddr()).Send(strings.Repeat("x", size))
		}
	}
	expectRest(t)
	for _, p := range burst {
		p.Reset()
		_ = s.cause()
	}
	expectNoAllocations(t, "split frames", p, "ping\npi", "ng\n")
}

// expectNoAllocations sends the pieces in turn, each of which completes a ping.
func expectNoAllocations(t *testing.T, what string, p peer, pieces ...string) {
	t.Helper()
	var messages [][]byte
	for _, piece := range pieces {
		messages = append(messages, []byte(piece))
	}
	reply := make([]byte, len("ping\n"))
	equal(t, "allocations with "+what, testing.AllocsPerRun(500, func() {
		for _, msg := range messages {
			_, err := p.Write(msg)
			if err == nil {
				_, err = io.ReadFull(p.Conn, reply)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}), 0)
}
