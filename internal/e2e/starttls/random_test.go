package starttls_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

// Whatever a peer that speaks no TLS does, and whenever, the new handlers hear of
// one close and nothing else, and the connection leaves no memory behind.
func TestNoHandshakeNoHandlers(t *testing.T) {
	for seed := range uint64(150) {
		var owed []loop.Reply[[]byte]
		script := Script{Start: writeBacklog, Reply: func(r loop.Reply[[]byte]) { owed = append(owed, r) }}
		simulate(t, script, func(t *testing.T, s *server, n *network) {
			random := rand.New(rand.NewPCG(seed, 0))
			addr := s.LaterAddr()
			if seed%10 == 0 {
				addr = s.MailAddr()
			}
			c := n.DialTo(addr)
			if random.IntN(2) == 0 {
				c.Stall()
			}
			send := func(text string) func() {
				return func() { _, _ = c.Conn().Write([]byte(text)) } // which may meet a close
			}
			answer := func() {
				_ = s.WorkerGroup().Loop(0).Execute(func() { // unless it has stopped
					for _, r := range owed {
						_ = r.Send([]byte("late"))
					}
				})
			}
			steps := []func(){
				send("DELETE all\n"), send("\x16\x03\x01"), answer, answer, c.Unstall, c.CloseWrite, c.Close, c.Reset, n.Shutdown,
				func() { n.Advance(6 * time.Second) },
			}
			c.Send("slow\nSTARTTLS\n")
			for range 4 {
				steps[random.IntN(len(steps))]()
				n.Advance(time.Millisecond)
			}
			answer()
			n.Advance(time.Millisecond)
			c.Reset()
			_ = n.Wait() // a stalled peer may have outlasted a shutdown

			var events []string
			for len(s.script.Events) > 0 {
				kind, _, _ := strings.Cut(<-s.script.Events, ":")
				events = append(events, kind)
			}
			stats := s.Stats()
			if !slices.Equal(events, []string{"plain", "close"}) || stats.Memory.Used != 0 {
				t.Fatalf("seed %d: the events are %q, and %d bytes are held", seed, events, stats.Memory.Used)
			}
		})
	}
}
