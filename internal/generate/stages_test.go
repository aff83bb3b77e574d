package generate_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestOnlyABuildWithTheirStagesNeedsTheModulesOfCompressAndTrace_Slow(t *testing.T) {
	t.Parallel()
	spec := func(stages string) []byte {
		return []byte("version: 1\nname: app\nlisteners: [{address: 0, handlers: [codec: http1, " + stages + ", type: H]}]\n")
	}
	dir := testkit.Module(t, txtar.File{Name: "loopgen.yaml", Data: spec("codec: compress, codec: trace")}, txtar.File{Name: "h.go", Data: []byte(`package app

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

type H struct{}

func (H) Serve(context.Context, http1.Request) (http1.Response, error) { return http1.Response{}, nil }
`)})
	theirs := regexp.MustCompile(`(?m)^.*(opentelemetry|klauspost|go-logr).*\n`)
	for _, name := range []string{"go.mod", "go.sum"} {
		path := filepath.Join(dir, name)
		testkit.Must(t, os.WriteFile(path, theirs.ReplaceAll(testkit.ReadFile(t, path), nil), 0o600))
	}
	mustGenerate(t, dir)
	testkit.WriteFile(t, filepath.Join(dir, "loopgen.yaml"), spec("codec: request_id, codec: cors"))
	mustGenerate(t, dir)
	testkit.Go(t, dir, "list", "-deps", ".")
}
