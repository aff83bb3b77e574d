package defaults

import (
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// stalls blocks the loop for as long as a line says, and echoes the others.
func stalls(c Conn, line string) error {
	if d, err := time.ParseDuration(line); err == nil {
		time.Sleep(d)
	}
	return c.Write([]byte(line))
}

// There are more connections than one turn serves.
func TestUnreadInputIsNotSilence(t *testing.T) {
	const clients = 1100
	timers := map[Conn]loop.Timer{}
	deadline := func(c Conn) error {
		timers[c] = c.After(3*time.Second, func(Conn) error { return loop.ErrIdle })
		return nil
	}
	for name, c := range map[string]struct {
		hooks           *Hooks
		dial            func(world) *looptest.Peer
		request, answer string
	}{
		"read_idle": {&Hooks{Message: stalls}, world.watched, "x\n", "x\n"},
		"a handler's own deadline": {&Hooks{Open: deadline, Message: func(c Conn, line string) error {
			defer timers[c].Reset(3 * time.Second)
			return stalls(c, line)
		}}, world.lines, "x\n", "x\n"},
		"header_timeout": {&Hooks{Message: stalls}, func(w world) *looptest.Peer { return w.DialTo(w.Server.WebAddr()) },
			"GET / HTTP/1.1\r\nHost: h\r\n\r\n", "HTTP/1.1 200"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.hooks, func(w world) {
				var peers []*looptest.Peer
				for range clients {
					peers = append(peers, c.dial(w))
				}
				w.lines().Send("11s\n")
				for _, p := range peers {
					p.Send(c.request)
				}
				w.Advance(11 * time.Second)
				served := 0
				for _, p := range peers {
					if strings.HasPrefix(p.Output(), c.answer) && !p.Closed() {
						served++
					}
				}
				equal(t, "served and open", served, clients)
			})
		})
	}
}

func TestAPeerThatWaitedForASlowHandlerIsNotIdle(t *testing.T) {
	simulate(t, &Hooks{Message: stalls}, func(w world) {
		p := w.watched()
		p.Send("4s\n")
		w.Advance(6 * time.Second)
		p.Expect("4s\n")
		equal(t, "closed 2 s after its reply", p.Closed(), false)
		w.Advance(time.Second)
		p.ExpectEOF()
	})
}
