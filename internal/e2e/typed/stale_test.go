package typed_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

const staleProgram = `-- loopgen.yaml --
version: 1
name: app
listeners:
  - address: 127.0.0.1:0
    handlers: [codec: http1, {type: API, routes: {GET /: Get}}]
-- main.go --
package main

type API struct{}

func (API) Get(In) (Out, error) { return Out{}, nil }

func main() {
	if _, err := New(Config{}); err != nil {
		print(err.Error())
	}
}
`

// A check that was added since would otherwise be silently skipped.
func TestNewRefusesCodeForOlderRules(t *testing.T) {
	const types = "package main\n\ntype In struct{ N int `query:\"n\" json:\"-\"` }\n\ntype Out struct{ A string `header:\"A\"` }\n"
	dir := testkit.Module(t, append(txtar.Parse([]byte(staleProgram)).Files, txtar.File{Name: "types.go", Data: []byte(types)})...)
	file, err := generate.Generate(filepath.Join(dir, "loopgen.yaml"))
	testkit.Must(t, err)
	testkit.Must(t, file.Write())
	for changed, want := range map[string]string{
		types: "",
		types + "func (In) Validate() error { return nil }\n":   "main.In",
		strings.Replace(types, `"-"`, `"-" loopgen:"min=1"`, 1): "main.In",
		types + "func (Out) HTTPStatus() int { return 201 }\n":  "main.Out",
	} {
		testkit.WriteFile(t, filepath.Join(dir, "types.go"), []byte(changed))
		cmd := exec.CommandContext(t.Context(), "go", "run", ".")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if got, _, _ := strings.Cut(string(out), " has changed since"); err != nil || got != want {
			t.Errorf("%s\ngave %v: %s", changed, err, out)
		}
	}
}
