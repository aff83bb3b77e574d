package http_test

import (
	"testing"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/httpgen"
)

// BenchmarkSmallGet parses, routes and answers, with no socket.
func BenchmarkSmallGet(b *testing.B) {
	var c http1.Codec
	httpgen.UseRouter(&c, &httpgen.Router{Routes: []httpgen.Route{{}, {Pattern: "/plaintext"}}, Match: func(_ []byte, _ string, path []byte) int {
		if segment, rest := httpgen.Segment(path); string(segment) == "plaintext" && len(rest) == 0 {
			return 1
		}
		return 0
	}})
	_ = c.OnOpen(spentConn(b))
	in := []byte("GET /plaintext HTTP/1.1\r\nHost: localhost:8080\r\nUser-Agent: curl/8.5.0\r\nAccept: */*\r\nAccept-Encoding: gzip\r\nConnection: keep-alive\r\n\r\n")
	out, hello := make([]byte, 0, 256), http1.Text(200, "Hello, World!")
	for b.Loop() {
		r, _, err := c.Decode(in, false)
		if err != nil || httpgen.RouteOf(r) != 1 {
			b.Fatal(err)
		}
		if _, err := c.Encode(out, hello); err != nil {
			b.Fatal(err)
		}
	}
}
