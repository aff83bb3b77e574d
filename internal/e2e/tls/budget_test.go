package tls_test

import (
	"testing"

	"github.com/loopgen/loopgen/runtime/gen"
)

func TestAHandshakeIsNotHeldForMemory(t *testing.T) {
	s := start(t, Hooks{Message: func(Conn, []byte) error { return nil }})
	w := s.call(s.FilesAddr().String(), Hooks{Open: func(c Conn) error { c.Close(nil); return nil }}, func(c Conn) {
		gen.ScopeOf(c).Transport().Site.Budget.Limit = 8 << 20 // max_buffered: 8MiB
		for range 6000 {
			_ = c.Write(make([]byte, 1<<10))
		}
	})
	is(t, "the cause", w.cause(), nil)
}
