package connections

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestIdleKinds(t *testing.T) {
	limits := [...]time.Duration{loop.ReadIdle: 200 * time.Millisecond, loop.WriteIdle: 250 * time.Millisecond, loop.AllIdle: 300 * time.Millisecond}
	begin, kinds := time.Now(), make(chan loop.Idle, 64)
	s := start(t, Script{Hooks: Hooks{Idle: func(_ Conn, kind loop.Idle) error {
		equal(t, kind.String()+" is early", time.Since(begin) < limits[kind], false)
		kinds <- kind
		return nil
	}}})
	p := s.connect(s.IdleAddr())
	for seen := [3]int{}; slices.Min(seen[:]) == 0 || seen[loop.ReadIdle] < 2; {
		seen[testkit.Receive(t, "OnIdle", kinds)]++
	}
	p.ping()
	equal(t, "the order", strings.HasPrefix(s.saw("all idle"), forward), true)
}

// Traffic one way leaves only the other way idle. The loop itself paces it, so
// that a slow machine does not look like silence.
func TestTrafficPutsOffIdle(t *testing.T) {
	for _, want := range []loop.Idle{loop.ReadIdle, loop.WriteIdle} {
		t.Run(want.String(), func(t *testing.T) {
			var last time.Time
			kinds := make(chan loop.Idle, 64)
			s := start(t, Script{Hooks: Hooks{
				Message: func(Conn, []byte) error { last = time.Now(); return nil },
				Idle: func(_ Conn, kind loop.Idle) error {
					if kind == want || !last.IsZero() && time.Since(last) < 100*time.Millisecond {
						kinds <- kind
					}
					return nil
				},
			}})
			p := s.connect(s.IdleAddr())
			testkit.Eventually(t, "OnIdle", func() bool {
				if want == loop.WriteIdle {
					p.Send("\n")
				} else {
					p.on(func(c Conn) { _ = c.Write(nil); last = time.Now() })
				}
				return len(kinds) >= 2
			})
			equal(t, "the kinds", [2]loop.Idle{<-kinds, <-kinds}, [2]loop.Idle{want, want})
		})
	}
}

func TestIdleClosesWithoutOnIdle(t *testing.T) {
	s := start(t, Script{})
	equal(t, "the output", s.connect(s.ImpatientAddr()).Rest(), "")
	s.expectClose(loop.ErrIdle)
}

func TestHeldConnectionIsNotReadIdle(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Open: func(c Conn) error {
		c.Pause()
		c.After(400*time.Millisecond, func(c Conn) error { c.Resume(); return nil })
		return nil
	}}})
	s.connect(s.ImpatientAddr()).ping()
}

// Under backpressure the server reads nothing, so it cannot blame the peer for
// silence while that takes its replies. One that takes none is idle, but loses nothing.
func TestBackpressureAndReadIdle(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: when("get", say(big))}})
	stalled, slow := s.connect(s.ImpatientAddr()), s.connect(s.ImpatientAddr())
	stalled.Send("get\nping\n")
	slow.Send("get\nping\n")
	for piece := range slices.Chunk([]byte(big), 32<<10) {
		slow.Expect(string(piece))
		time.Sleep(10 * time.Millisecond)
	}
	slow.Expect("\nping\n")
	equal(t, "the stalled peer's replies", stalled.Rest(), big+"\nping\n")
	s.expectClose(loop.ErrIdle)
}
