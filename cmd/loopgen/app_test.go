package main

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/testkit"
)

func init() { testkit.CollectLess() }

var update = flag.Bool("update", false, "rewrite the want files in testdata")

// checkout is found before any test changes directory.
var checkout, _ = filepath.Abs("../..")

// An app is a user's module, example.com/app, outside the checkout.
type app struct {
	*testing.T
	dir string
}

func newApp(t *testing.T, files ...txtar.File) app {
	t.Helper()
	return app{t, testkit.Module(t, files...)}
}

func (a app) path(name string) string { return filepath.Join(a.dir, name) }

func (a app) read(name string) string {
	a.Helper()
	return string(testkit.ReadFile(a, a.path(name)))
}

func (a app) write(name, content string) {
	a.Helper()
	testkit.WriteFile(a, a.path(name), []byte(content))
}

// files returns the content of every file, by its name.
func (a app) files() map[string]string {
	a.Helper()
	all := map[string]string{}
	testkit.Must(a, fs.WalkDir(os.DirFS(a.dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			all[name] = a.read(name)
		}
		return err
	}))
	return all
}

// loopgen runs a command on the spec or directory of that name, and expects an exit
// code. In what it returns, paths are relative to the module.
func (a app) loopgen(code int, command, spec string, flags ...string) (stdout, stderr string) {
	a.Helper()
	var out, errs strings.Builder
	if got := run(append([]string{command, a.path(spec)}, flags...), &out, &errs); got != code {
		a.Fatalf("loopgen %s %s: exit code %d, want %d\n%s%s", command, spec, got, code, &out, &errs)
	}
	shorten := strings.NewReplacer(relative(a.dir)+"/", "", a.dir+"/", "", a.dir, ".")
	return shorten.Replace(out.String()), shorten.Replace(errs.String())
}

func (a app) goCommand(args ...string) {
	a.Helper()
	cmd := exec.CommandContext(a.Context(), "go", args...)
	cmd.Dir = a.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		a.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

// A scenario is an archive of a module's files, and of results below want/.
type scenario struct {
	app
	name   string
	result *txtar.Archive
}

func newScenario(t *testing.T, name string) *scenario {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join(checkout, "cmd/loopgen/testdata", name))
	testkit.Must(t, err)
	inputs := &txtar.Archive{Comment: archive.Comment}
	for _, f := range archive.Files {
		if !strings.HasPrefix(f.Name, "want/") {
			inputs.Files = append(inputs.Files, f)
		}
	}
	return &scenario{newApp(t, inputs.Files...), name, inputs}
}

func (s *scenario) got(name, content string) {
	s.result.Files = append(s.result.Files, txtar.File{Name: "want/" + name, Data: []byte(content)})
}

// compare holds the results to those in the archive.
func (s *scenario) compare() {
	s.Helper()
	testdata, got := app{s.T, filepath.Join(checkout, "cmd/loopgen/testdata")}, string(txtar.Format(s.result))
	if *update {
		testdata.write(s.name, got)
	} else if diff := udiff.Unified("want", "got", testdata.read(s.name), got); diff != "" {
		s.Errorf("%s\nrun go test ./cmd/loopgen -update, and review the change", diff)
	}
}

// sink does not import the runtime, so it loads quickly.
var sink = txtar.Parse([]byte(`-- loopgen.yaml --
version: 1
name: sink
listeners: [{address: 0, handlers: [type: ./handler.Sink]}]
-- handler/sink.go --
package handler

import "context"

type Sink struct{}

func (Sink) Serve(context.Context, []byte) error { return nil }
`)).Files
