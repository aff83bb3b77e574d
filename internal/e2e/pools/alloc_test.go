//go:build !race

package pools

import (
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestACallDoesNotAllocate(t *testing.T) {
	s := start(t)
	l, addr, req := firstLoop(s), echo(listen(t, "tcp", "127.0.0.1:0")), []byte("ping")
	ended := make(chan error, 16)
	done := func(_ []byte, err error) { ended <- err }
	turn := func() {
		for range cap(ended) {
			s.PatientPool().Call(l, addr, req, done)
		}
	}
	equal(t, "allocations", testing.AllocsPerRun(500, func() {
		testkit.Must(t, l.Execute(turn))
		for range cap(ended) {
			testkit.Must(t, <-ended)
		}
	}), 0)
}
