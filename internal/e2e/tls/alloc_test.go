//go:build !race

package tls_test

import (
	"io"
	"testing"
)

// In Go 1.26, crypto/tls allocates once for each read of what lies under it. The
// client needs one for a small record, and so the server may have one too.
func TestEchoAllocatesOnlyInCryptoTLS(t *testing.T) {
	s := start(t, Hooks{})
	p, message := dial(t, s.FilesAddr(), trusting(0)), make([]byte, 64)
	allocations := testing.AllocsPerRun(500, func() {
		_, err := p.Write(message)
		if err == nil {
			_, err = io.ReadFull(p.tls, message)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 2 {
		t.Errorf("an echo makes %v allocations, want at most 2", allocations)
	}
}
