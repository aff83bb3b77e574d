package generate_test

import (
	"bytes"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the want files of the scenarios")

// TestScenarios runs each archive in testdata as a module named example.com/app.
// Every NAME.yaml in it is a spec, and want/NAME is the exact result: the
// errors, or "ok". In place of "ok" it may be the generated file; to add one,
// start it with the file's header and run with -update. A success must also pass
// go vet, and the module's own tests if it has any.
func TestScenarios(t *testing.T) { runScenarios(t, false) }

func TestScenarios_Slow(t *testing.T) { runScenarios(t, true) }

// isSlow is true of the scenarios that have several specs, and of all but two of those that run a server.
func isSlow(name string, archive *txtar.Archive) bool {
	return count(archive, ".yaml") > 2 || count(archive, "_test.go") > 0 && name != "behaviour" && name != "http"
}

func count(archive *txtar.Archive, suffix string) (files int) {
	for _, f := range archive.Files {
		if strings.HasSuffix(f.Name, suffix) {
			files++
		}
	}
	return files
}

func runScenarios(t *testing.T, slow bool) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		testkit.Must(t, err)
		if name := strings.TrimSuffix(filepath.Base(path), ".txtar"); isSlow(name, archive) == slow {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				runScenario(t, path, archive)
			})
		}
	}
}

func runScenario(t *testing.T, path string, archive *txtar.Archive) {
	inputs := slices.DeleteFunc(slices.Clone(archive.Files), func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
	dir := testkit.Module(t, inputs...)
	got, compile := &txtar.Archive{Comment: archive.Comment, Files: slices.Clone(inputs)}, false
	for _, f := range inputs {
		if name, isSpec := strings.CutSuffix(f.Name, ".yaml"); isSpec {
			result, ok := generateIn(t, dir, f.Name)
			if ok && !slices.ContainsFunc(archive.Files, func(f txtar.File) bool {
				return f.Name == "want/"+name && bytes.HasPrefix(f.Data, []byte(gofile.Marker))
			}) {
				result = []byte("ok\n")
			}
			got.Files, compile = append(got.Files, txtar.File{Name: "want/" + name, Data: result}), compile || ok
		}
	}
	if *update {
		testkit.WriteFile(t, path, txtar.Format(got))
	} else if got, want := txtar.Format(got), txtar.Format(archive); !bytes.Equal(got, want) {
		t.Errorf("%s\nrun go test ./internal/generate -update, and review the change", firstDifference(string(got), string(want)))
	}
	if compile {
		testkit.Go(t, dir, "vet", "./...")
	}
	if count(archive, "_test.go") > 0 {
		testkit.Go(t, dir, "test", "-count=1", "-vet=off", "./...")
	}
}

// generateIn returns the output, which it also writes, or else the errors.
func generateIn(t *testing.T, dir, spec string) (result []byte, ok bool) {
	t.Helper()
	file, err := generate.Generate(filepath.Join(dir, spec))
	if err != nil {
		return []byte(strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "") + "\n"), false
	}
	if err := file.Write(); err != nil {
		t.Fatal(err)
	}
	return file.Content, true
}

func firstDifference(got, want string) string {
	a, b := strings.Split(got, "\n"), strings.Split(want, "\n")
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	return fmt.Sprintf("line %d:\ngot:\n%s\nwant:\n%s", i+1, strings.Join(a[i:min(i+5, len(a))], "\n"), strings.Join(b[i:min(i+5, len(b))], "\n"))
}
