package middleware_test

import (
	"bytes"
	"net"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/middleware/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// BenchmarkTypedRoute has middleware that does nothing, and a client that allocates nothing.
func BenchmarkTypedRoute(b *testing.B) {
	s, err := fixture.New(fixture.Config{Hooks: &Hooks{Outer: passOn}, Logger: testkit.NewLog(b).Logger()})
	testkit.Must(b, err)
	testkit.Start(b, s)
	c, err := net.Dial("tcp", s.Addr().String())
	testkit.Must(b, err)
	defer func() { _ = c.Close() }()
	out := []byte("GET /api/search/7?limit=5 HTTP/1.1\r\nHost: a\r\nUser-Agent: b\r\nAccept: */*\r\nx-tenant: acme\r\n\r\n")
	in := make([]byte, 1024)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = c.Write(out) // the read fails too
		if n, err := c.Read(in); !bytes.HasSuffix(in[:n], []byte(`[7,5,"acme",""]`)) {
			b.Fatalf("got %q, %v", in[:n], err)
		}
	}
}
