package generate_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

func benchmarkSpec(b *testing.B, path string) {
	_, err := generate.Generate(path) // warms the build cache
	testkit.Must(b, err)
	for b.Loop() {
		_, err := generate.Generate(path)
		testkit.Must(b, err)
	}
}

func BenchmarkExamples(b *testing.B) {
	paths, err := filepath.Glob("../../examples/*/loopgen.yaml")
	testkit.Must(b, err)
	for _, path := range paths {
		b.Run(filepath.Base(filepath.Dir(path)), func(b *testing.B) { benchmarkSpec(b, path) })
	}
}

// BenchmarkRoutes shows how the cost grows. Each route has its own method, which
// gives the warnings a helper and a store to follow.
func BenchmarkRoutes(b *testing.B) {
	const header = `package h

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

type Op uint16

type Packet struct {
	Op   Op
	Body []byte
}

type Codec struct{}

func (Codec) Decode(in []byte, _ bool) (Packet, int, error) { return Packet{1, in}, len(in), nil }

type H struct {
	body  []byte
	reply http1.Response
}

func (h *H) size() int { return len(h.body) }
`
	for _, kind := range []struct{ name, handlers, route, code string }{{
		"plain", "type: ./h.Codec\n      - route_by: Op", "Op%d: Do%[1]d",
		"const Op%d Op = %[1]d\nfunc (h *H) Do%[1]d(c loop.Conn[[]byte], p Packet) error { h.body = p.Body; return c.Write(p.Body[:h.size()]) }",
	}, {
		"http", "codec: http1\n      - with: {}", "GET /things%d/{id}: Do%[1]d",
		"func (h *H) Do%d(c loop.Conn[http1.Response], r http1.Request) error { h.body = r.Body(); h.size(); return c.Write(h.reply) }",
	}} {
		for _, n := range []int{1, 1000, 2000, 4000} {
			b.Run(fmt.Sprint(kind.name, "/", n), func(b *testing.B) {
				var spec, code strings.Builder
				fmt.Fprintf(&spec, "version: 1\nname: big\nlisteners:\n  - address: 0\n    handlers:\n      - %s\n        type: ./h.H\n        routes:\n", kind.handlers)
				code.WriteString(header)
				for i := range n {
					fmt.Fprintf(&spec, "          "+kind.route+"\n", i)
					fmt.Fprintf(&code, kind.code+"\n", i)
				}
				dir := testkit.Module(b, txtar.File{Name: "loopgen.yaml", Data: []byte(spec.String())}, txtar.File{Name: "h/h.go", Data: []byte(code.String())})
				benchmarkSpec(b, filepath.Join(dir, "loopgen.yaml"))
			})
		}
	}
}
