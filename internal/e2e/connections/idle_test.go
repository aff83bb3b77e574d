package connections

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// idleLimits are those of the listener idle.
var idleLimits = [...]time.Duration{loop.ReadIdle: 200 * time.Millisecond, loop.WriteIdle: 250 * time.Millisecond, loop.AllIdle: 300 * time.Millisecond}

const readIdle = 300 * time.Millisecond // of the listener impatient

func TestIdleKinds(t *testing.T) {
	begin, kinds := time.Now(), make(chan loop.Idle, 64)
	s := start(t, Script{Hooks: Hooks{Idle: func(_ Conn, kind loop.Idle) error {
		equal(t, kind.String()+" is early", time.Since(begin) < idleLimits[kind], false)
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

// Traffic one way leaves only the other way idle.
func TestTrafficPutsOffIdle(t *testing.T) {
	for _, want := range []loop.Idle{loop.ReadIdle, loop.WriteIdle} {
		t.Run(want.String(), func(t *testing.T) {
			var got [3]int
			script := Script{Hooks: Hooks{
				Message: func(Conn, []byte) error { return nil },
				Idle:    func(_ Conn, kind loop.Idle) error { got[kind]++; return nil },
			}}
			onFakeClock(t, script, func(t *testing.T, s *server, n network) {
				p := n.DialTo(s.IdleAddr())
				c := testkit.Receive(t, "OnOpen", s.opened)
				const steps, step = 11, 100 * time.Millisecond
				for range steps {
					if want == loop.WriteIdle {
						p.Send("\n")
					} else {
						testkit.Must(t, c.Ref().Send(nil))
					}
					n.Advance(step)
				}
				var counts [3]int
				counts[want] = int(steps * step / idleLimits[want])
				equal(t, "the calls of OnIdle, by kind", got, counts)
			})
		})
	}
}

func TestIdleClosesWithoutOnIdle(t *testing.T) {
	s := start(t, Script{})
	equal(t, "the output", s.connect(s.ImpatientAddr()).Rest(), "")
	s.expectClose(loop.ErrIdle)
}

func TestHeldConnectionIsNotReadIdle(t *testing.T) {
	const held = readIdle * 3 / 2
	script := Script{Hooks: Hooks{Open: func(c Conn) error {
		c.Pause()
		c.After(held, func(c Conn) error { c.Resume(); return nil })
		return nil
	}}}
	onFakeClock(t, script, func(t *testing.T, s *server, n network) {
		p := n.DialTo(s.ImpatientAddr())
		n.Advance(held + readIdle - time.Millisecond) // the silence counts from the Resume
		p.Send("ping\n")
		p.Expect("ping\n")
	})
}

// Under backpressure the server reads nothing, so it cannot blame the peer for
// silence while that takes its replies. One that takes none is idle, but loses nothing.
func TestBackpressureAndReadIdle(t *testing.T) {
	script := Script{Hooks: Hooks{Message: when("get", say(big))}}
	t.Run("slow", func(t *testing.T) {
		onFakeClock(t, script, func(t *testing.T, s *server, n network) {
			p := n.DialTo(s.ImpatientAddr())
			written := backUp(t, testkit.Receive(t, "OnOpen", s.opened))
			p.Send("get\nping\n")
			read := readSlowly(t, n, p, readIdle-time.Millisecond)
			replies := big + "\nping\n"
			rest := make([]byte, written+len(replies)-read)
			_, err := io.ReadFull(p.Conn(), rest)
			testkit.Must(t, err)
			equal(t, "the replies are whole", bytes.HasSuffix(rest, []byte(replies)), true)
			p.Send("ping\n")
			p.Expect("ping\n")
			s.expectOpen()
		})
	})
	t.Run("stalled", func(t *testing.T) {
		onFakeClock(t, script, func(t *testing.T, s *server, n network) {
			p := n.DialTo(s.ImpatientAddr())
			p.Stall()
			p.Send("get\nping\n")
			n.Advance(readIdle)
			p.Unstall()
			p.Expect(big + "\nping\n")
			p.ExpectEOF()
			s.expectClose(loop.ErrIdle)
		})
	})
}
