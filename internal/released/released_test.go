//go:build compat

package released

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
)

const apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5"

// eachRelease gives test the path of each release's files, less their extension.
func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no releases: %v", err)
	}
	for _, path := range paths {
		release := strings.TrimSuffix(path, ".txtar")
		t.Run(filepath.Base(release), func(t *testing.T) { test(t, release) })
	}
}

func TestAPI(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		exempt, expected := lines(string(testkit.ReadFile(t, release+".exempt"))), announced(t, release)
		for _, line := range lines(testkit.Go(t, "", "run", apidiff, "-m", "-incompatible", release+".api", gotype.Module)) {
			change := strings.TrimPrefix(line, "- ")
			if !slices.Contains(expected, change) && !isExempt(change, exempt) && !isMove(t, release, change) {
				t.Errorf("this would break programs, and no upgrade step lists it:\n%s", change)
			}
		}
	})
}

// decoration is what apidiff writes around a name such as runtime/loop.Conn.Write.
var decoration = regexp.MustCompile(`^\./|^package ` + regexp.QuoteMeta(gotype.Module) + `/|\[[^\]]*\]|[(*)]|[:,] .*`)

// isExempt reports whether a change is to one of names, or to a member of one.
func isExempt(change string, names []string) bool {
	changed := decoration.ReplaceAllString(change, "")
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(changed+".", name+".") })
}

func TestIsExempt(t *testing.T) {
	names := []string{"runtime/loop.Locals", "runtime/loop.Serve", "runtime/loop.Conn.Bind", "runtime/program"}
	for change, want := range map[string]bool{
		"./runtime/loop.Serve: changed from func() to func(int)": true,
		"./runtime/loop.(*Locals[T]).Set: removed":               true,
		"./runtime/loop.Conn[Out].Bind: removed":                 true,
		"./runtime/program.Flags.Admin: removed":                 true,
		"package " + gotype.Module + "/runtime/program: removed": true,
		"package " + gotype.Module + "/runtime/loop: removed":    false,
		"./runtime/loop.Server: removed":                         false,
		"./runtime/loop.Conn[Out].Write: removed":                false,
		"./runtime/loop.Conn: old is comparable, new is not":     false,
	} {
		if got := isExempt(change, names); got != want {
			t.Errorf("%s: got %t", change, got)
		}
	}
}

// TestServers upgrades a release's programs as a user would, and runs their tests.
func TestServers(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		files := upgraded(t, release)
		dir := testkit.Module(t, files...)
		for _, f := range files {
			if filepath.Base(f.Name) == spec.FileName {
				file, err := generate.Generate(filepath.Join(dir, f.Name))
				testkit.Must(t, err)
				testkit.Must(t, file.Write())
			}
		}
		testkit.Go(t, dir, "build", "./...")
		if out := testkit.Go(t, dir, "test", "-count=1", "./..."); !strings.Contains(out, "ok  \t") {
			t.Fatalf("no test ran:\n%s", out)
		}
	})
}
