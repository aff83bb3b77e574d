package generate_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/templates"
)

var update = flag.Bool("update", false, "rewrite the want files of the scenarios")

// TestScenarios runs each archive in testdata as a module named example.com/app.
// Every NAME.yaml in it is a spec, and want/NAME is the exact result: the
// errors, or "ok". In place of "ok" it may be the generated file; to add one,
// start it with the file's header and run with -update. A success must also pass
// go vet, and the module's own tests if it has any.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			runScenario(t, path)
		})
	}
}

func runScenario(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	inputs := slices.DeleteFunc(slices.Clone(archive.Files), func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
	dir := newModule(t, inputs...)
	got, compile, test := &txtar.Archive{Comment: archive.Comment, Files: slices.Clone(inputs)}, false, false
	for _, f := range inputs {
		test = test || strings.HasSuffix(f.Name, "_test.go")
		if name, isSpec := strings.CutSuffix(f.Name, ".yaml"); isSpec {
			result, ok := generateIn(t, dir, f.Name)
			if ok && !slices.ContainsFunc(archive.Files, func(f txtar.File) bool {
				return f.Name == "want/"+name && bytes.HasPrefix(f.Data, []byte(templates.Marker))
			}) {
				result = []byte("ok\n")
			}
			got.Files, compile = append(got.Files, txtar.File{Name: "want/" + name, Data: result}), compile || ok
		}
	}
	if *update {
		writeFile(t, path, txtar.Format(got))
	} else if got, want := txtar.Format(got), txtar.Format(archive); !bytes.Equal(got, want) {
		t.Errorf("%s\nrun go test ./internal/generate -update, and review the change", firstDifference(string(got), string(want)))
	}
	if compile {
		goCommand(t, dir, "vet", "./...")
	}
	if test {
		goCommand(t, dir, "test", "-vet=off", "-ldflags=-s -w", "./...")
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

// newModule writes the files into a module that uses this checkout's runtime.
func newModule(t testing.TB, files ...txtar.File) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir = filepath.Join(dir, "my app") // a space, as users' paths have
	mod := strings.Replace(string(readFile(t, filepath.Join(root, "go.mod"))), "module "+gotype.Module, "module example.com/app", 1)
	mod += fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", gotype.Module, root)
	writeFile(t, filepath.Join(dir, "go.mod"), []byte(mod))
	writeFile(t, filepath.Join(dir, "go.sum"), readFile(t, filepath.Join(root, "go.sum")))
	for _, f := range files {
		writeFile(t, filepath.Join(dir, f.Name), f.Data)
	}
	return dir
}

func goCommand(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func writeFile(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}
