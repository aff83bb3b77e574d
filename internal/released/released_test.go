//go:build compat

package released

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
)

const apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5"

func eachRelease(t *testing.T, extension string, test func(t *testing.T, path string)) {
	paths, err := filepath.Glob("testdata/*" + extension)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no releases: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path) })
	}
}

func TestAPI(t *testing.T) {
	eachRelease(t, ".api", func(t *testing.T, path string) {
		if changes := testkit.Go(t, "", "run", apidiff, "-m", "-incompatible", path, gotype.Module); changes != "" {
			t.Errorf("these changes would break programs:\n%s", changes)
		}
	})
}

// TestServers runs a release's servers as they were committed, and then as the
// current generator writes them.
func TestServers(t *testing.T) {
	eachRelease(t, ".txtar", func(t *testing.T, path string) {
		archive, err := txtar.ParseFile(path)
		testkit.Must(t, err)
		dir := testkit.Module(t, archive.Files...)
		run := func() {
			testkit.Go(t, dir, "build", "./...")
			if out := testkit.Go(t, dir, "test", "-count=1", "-v", "./..."); !strings.Contains(out, "--- PASS") {
				t.Fatalf("no test ran:\n%s", out)
			}
		}
		run()
		for _, f := range archive.Files {
			if filepath.Base(f.Name) == "loopgen.yaml" {
				file, err := generate.Generate(filepath.Join(dir, f.Name))
				testkit.Must(t, err)
				testkit.Must(t, file.Write())
			}
		}
		run()
	})
}
