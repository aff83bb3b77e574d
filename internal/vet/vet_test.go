package vet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

func warnings(t *testing.T, spec string) []string {
	t.Helper()
	file, err := generate.Generate(spec)
	testkit.Must(t, err)
	for _, pkg := range file.Plan.Source.Packages {
		for _, err := range pkg.TypeErrors {
			if pkg.Name != "main" { // which may use what is generated
				t.Errorf("the case does not compile: %v", err)
			}
		}
	}
	return file.Warnings
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

var headline = regexp.MustCompile(`^(.*:\d+):\d+: warning: (.*)`)

// TestCases expects a warning with that text on each line that ends in
// "// want TEXT", and on no other.
func TestCases(t *testing.T) {
	for _, dir := range []string{"testdata/blocking", "testdata/borrowing", "testdata/state"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			wanted := map[string]string{}
			for _, path := range glob(t, dir+"/*.go") {
				source, err := os.ReadFile(path)
				testkit.Must(t, err)
				for i, line := range strings.Split(string(source), "\n") {
					if _, text, ok := strings.Cut(line, "// want "); ok {
						wanted[fmt.Sprintf("%s:%d", path, i+1)] = text
					}
				}
			}
			for _, warning := range warnings(t, dir+"/loopgen.yaml") {
				line := headline.FindStringSubmatch(warning)[1]
				if text, ok := wanted[line]; !ok || !strings.Contains(warning, text) {
					t.Errorf("want %q, got\n%s", text, warning)
				}
				delete(wanted, line)
			}
			for line, text := range wanted {
				t.Errorf("%s: no warning with %q", line, text)
			}
		})
	}
}

// TestText has a package that does not compile.
func TestText(t *testing.T) {
	t.Chdir("testdata/text")
	got := strings.Join(warnings(t, "loopgen.yaml"), "\n") + "\n"
	want, err := os.ReadFile("want.txt")
	testkit.Must(t, err)
	if got != string(want) {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestNoneOnTheExamples(t *testing.T) {
	for _, spec := range glob(t, "../../examples/*/loopgen.yaml") {
		t.Run(filepath.Base(filepath.Dir(spec)), func(t *testing.T) {
			t.Parallel()
			for _, warning := range warnings(t, spec) {
				t.Error(warning)
			}
		})
	}
}
