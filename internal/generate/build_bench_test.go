package generate_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

// BenchmarkBuild measures the CPU time that go build takes over the generated package.
// Each route has its own pair of types, a parameter and a rule, and every other one blocks.
func BenchmarkBuild(b *testing.B) {
	const route = `
type In%[1]d struct {
	ID   int64  'path:"id"'
	Name string 'json:"name%[1]d" loopgen:"max=20"'
}

type Out%[1]d struct {
	ID   int64  'json:"id%[1]d"'
	Name string 'json:"name"'
}

func (*H) Do%[1]d(%[2]sin In%[1]d) (Out%[1]d, error) { return Out%[1]d{in.ID, in.Name}, nil }
`
	for _, n := range []int{300, 1000, 3000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var spec, code strings.Builder
			spec.WriteString("version: 1\nname: big\nlisteners:\n  - address: 0\n    handlers:\n      - codec: http1\n      - type: ./h.H\n        routes:\n")
			code.WriteString("package h\n\nimport \"context\"\n\ntype H struct{}\n")
			for i := range n {
				fmt.Fprintf(&spec, "          POST /things%d/{id}: Do%[1]d\n", i)
				fmt.Fprintf(&code, strings.ReplaceAll(route, "'", "`"), i, []string{"", "_ context.Context, "}[i%2])
			}
			dir := testkit.Module(b, txtar.File{Name: "loopgen.yaml", Data: []byte(spec.String())}, txtar.File{Name: "h/h.go", Data: []byte(code.String())})
			server, err := generate.Generate(filepath.Join(dir, "loopgen.yaml"))
			testkit.Must(b, err)
			testkit.Must(b, server.Write())
			testkit.Go(b, dir, "build", ".") // and what it imports
			var cpu time.Duration
			for i := 0; b.Loop(); i++ {
				testkit.WriteFile(b, server.Path, fmt.Appendf(nil, "%s\nconst _ = %d\n", server.Content, i)) // to miss the cache
				build := exec.CommandContext(b.Context(), "go", "build", ".")
				build.Dir = dir
				testkit.Must(b, build.Run())
				cpu += build.ProcessState.UserTime() + build.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N*n), "cpu-ms/route")
		})
	}
}
