package vet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

func init() { testkit.CollectLess() }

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

var (
	headline = regexp.MustCompile(`(?m)^(\S[^:\n]*:\d+):\d+: `)
	excerpt  = regexp.MustCompile(`(//|#) want .*`) // of the line, which would always have the text
)

// expect wants a report with that text on each line below dir that ends in
// "// want TEXT" or "# want TEXT", and on no other.
func expect(t *testing.T, dir string, reports []string) {
	t.Helper()
	wanted := map[string]string{}
	below, _ := filepath.Glob(dir + "/*/*.go")
	for _, path := range slices.Concat(glob(t, dir+"/*.go"), glob(t, dir+"/*.yaml"), below) {
		for i, line := range strings.Split(string(testkit.ReadFile(t, path)), "\n") {
			if _, text, ok := strings.Cut(strings.Replace(line, "# want ", "// want ", 1), "// want "); ok {
				wanted[fmt.Sprintf("%s:%d", path, i+1)] = text
			}
		}
	}
	for _, report := range reports {
		line := headline.FindStringSubmatch(report)[1]
		if text, ok := wanted[line]; !ok || !strings.Contains(excerpt.ReplaceAllString(report, ""), text) {
			t.Errorf("want %q, got\n%s", text, report)
		}
		delete(wanted, line)
	}
	for line, text := range wanted {
		t.Errorf("%s: nothing says %q", line, text)
	}
}

func TestWarnings(t *testing.T) {
	for _, name := range []string{"blocking", "borrowing", "state", "excluded", "racing", "replies", "lifecycle", "typed", "grpc", "protocol"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := "testdata/" + name
			expect(t, dir, warnings(t, dir+"/loopgen.yaml"))
		})
	}
}

// alone copies a case into a module of its own. An error about routes has the
// generator load every other spec of the module, and this one has dozens.
func alone(t *testing.T, name string) (dir string) {
	t.Helper()
	dir = testkit.Module(t)
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata/"+name)))
	return dir
}

func TestErrors(t *testing.T) {
	for _, name := range []string{"routes", "nethttp", "ownmux", "offloop", "streams", "unbuilt", "overlap", "closes"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := alone(t, name)
			testkit.Go(t, dir, "build", "./...")
			_, err := generate.Generate(dir + "/loopgen.yaml")
			if err == nil {
				t.Fatal("there is no error")
			}
			expect(t, dir, strings.Split(headline.ReplaceAllString(err.Error(), "\x00$0"), "\x00")[1:])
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

func TestNoneOnTheExamples_Slow(t *testing.T) {
	for _, spec := range glob(t, "../../examples/*/loopgen.yaml") {
		t.Run(filepath.Base(filepath.Dir(spec)), func(t *testing.T) {
			t.Parallel()
			for _, warning := range warnings(t, spec) {
				t.Error(warning)
			}
		})
	}
}
