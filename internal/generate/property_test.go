package generate_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

var (
	specs = flag.Uint64("specs", 8, "how many random specs to try")
	seed  = flag.Uint64("seed", 0, "the seed of the first random spec")
)

func TestRandomSpecs(t *testing.T) { tryRandomSpecs(t, min(*specs, 2)) }

func TestRandomSpecs_Slow(t *testing.T) { tryRandomSpecs(t, *specs) }

// tryRandomSpecs makes valid specs and handlers to match, and has the compiler
// judge the output.
func tryRandomSpecs(t *testing.T, count uint64) {
	t.Parallel()
	dir, projects := testkit.Module(t), map[string]string{}
	for n := *seed; n < *seed+count; n++ {
		p, home := newProject(n), fmt.Sprint("seed", n)
		spec := p.spec()
		testkit.WriteFile(t, filepath.Join(dir, home, "loopgen.yaml"), []byte(spec))
		testkit.WriteFile(t, filepath.Join(dir, home, p.dir, "code.go"), []byte(p.code.String()))
		projects[home] = spec + p.code.String()
		if result, ok := generateIn(t, dir, filepath.Join(home, "loopgen.yaml")); !ok {
			t.Errorf("%s\n%s", result, projects[home])
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", "build", "-C", dir, "./...").CombinedOutput()
	if err == nil {
		return
	}
	t.Errorf("go build: %v\n%s", err, out)
	for home, text := range projects {
		if strings.Contains(string(out), home+string(filepath.Separator)) {
			t.Logf("%s:\n%s", home, text)
		}
	}
}
