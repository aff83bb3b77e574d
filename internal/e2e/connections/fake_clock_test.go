package connections

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type network = *looptest.Network[*Server]

// onFakeClock runs test against a server on looptest, where nothing is ever late.
func onFakeClock(t *testing.T, script Script, test func(*testing.T, *server, network)) {
	synctest.Test(t, func(t *testing.T) {
		s, config := configure(t, 1, script)
		n := looptest.Start(t, New, config)
		s.Server = n.Server
		test(t, s, n)
	})
}

// backUp writes to c until its peer's socket is full and c is unwritable, so that
// from then on the server sends only as much as the peer reads. It returns the
// number of bytes written.
func backUp(t *testing.T, c Conn) (written int) {
	t.Helper()
	for writable := true; writable; written += len(big) + 1 {
		testkit.Must(t, c.Ref().Send([]byte(big)))
		synctest.Wait()
		testkit.Must(t, c.Ref().Do(func(c Conn) { writable = c.Writable() }))
		synctest.Wait()
	}
	return written
}

// readSlowly takes a few bytes after each of ten pauses, and returns how many in all.
func readSlowly(t *testing.T, n network, p *looptest.Peer, pause time.Duration) (read int) {
	t.Helper()
	for range 10 {
		n.Advance(pause)
		got, err := io.ReadFull(p.Conn(), make([]byte, 100))
		testkit.Must(t, err)
		read += got
	}
	return read
}
