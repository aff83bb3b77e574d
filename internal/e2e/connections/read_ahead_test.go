package connections

import (
	"crypto/tls"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/gen"
)

// withReadAhead runs test as on a RESP listener (true), and as on any other.
func withReadAhead(t *testing.T, test func(*testing.T, *server, network)) {
	for _, on := range []bool{false, true} {
		t.Run(fmt.Sprint(on), func(t *testing.T) {
			open := func(c Conn) error { gen.ScopeOf(c).Transport().Site.ReadAhead = on; return nil }
			onFakeClock(t, Script{Hooks: Hooks{Open: open}}, test)
		})
	}
}

func TestReadAheadKeepsWholeCommandsAtABareFIN(t *testing.T) {
	withReadAhead(t, func(t *testing.T, s *server, n network) {
		raw := n.DialTo(s.SecureAddr())
		p := tls.Client(raw.Conn(), clientTLS)
		testkit.Must(t, p.Handshake())
		synctest.Wait()
		raw.Stall()
		text := lines(4096)
		_, err := io.WriteString(p, text)
		testkit.Must(t, err)
		raw.CloseWrite() // shutdown(SHUT_WR), with no close_notify
		raw.Unstall()
		got, _ := io.ReadAll(p)
		equal(t, "bytes echoed", len(got), len(text))
		s.expectClose(nil)
	})
}

func TestReadAheadCannotPutOffADrain_Slow(t *testing.T) {
	withReadAhead(t, func(t *testing.T, s *server, n network) {
		p := n.DialTo(s.NarrowAddr())
		c := <-s.opened
		arrived := backUp(t, c) + len(big)
		p.Send(big)
		testkit.Must(t, c.Ref().Do(func(c Conn) { c.Finish() }))
		chunk, read := lines(8192), 0
		for len(s.closed) == 0 && read < 4*arrived { // a pipeline with a fixed window
			_, _ = io.WriteString(p.Conn(), chunk)
			synctest.Wait()
			got, err := io.ReadFull(p.Conn(), make([]byte, len(chunk)))
			if read += got; err != nil {
				break
			}
			n.Advance(time.Millisecond)
		}
		if len(s.closed) == 0 {
			t.Errorf("still open after %d bytes of replies; %d were owed at Finish", read, arrived)
		}
		p.Reset()
	})
}
