package generate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestOnlyASpecWithGRPCLinksIt(t *testing.T) {
	t.Parallel()
	for path := range strings.FieldsSeq(testkit.Go(t, "", "list", "-deps", gotype.Module+"/generated/api")) {
		if strings.Contains(path, "grpc") {
			t.Errorf("a server of plain HTTP imports %s", path)
		}
	}
}

// Not parallel, because it sets the environment.
func TestAModuleThatLacksGRPCIsToldWhatToDo(t *testing.T) {
	const spec = "version: 1\nname: app\noutput: ./generated\nlisteners:\n  - {address: 0, handlers: [codec: http, grpc: {health: true}]}\n"
	dir := testkit.Module(t, txtar.File{Name: "loopgen.yaml", Data: []byte(spec)})
	t.Setenv("GOFLAGS", "-mod=vendor")
	testkit.Go(t, dir, "mod", "vendor")
	if _, err := os.Stat(filepath.Join(dir, "vendor", gotype.GRPC)); err == nil {
		t.Error("the tool alone brings in gRPC")
	}
	for _, missing := range []string{gotype.GRPC, gotype.GRPCHealth} {
		got, _ := generateIn(t, dir, "loopgen.yaml")
		if want := "import " + missing + " as _"; !strings.Contains(string(got), want) {
			t.Fatalf("got %s\nwant %s", got, want)
		}
		testkit.WriteFile(t, filepath.Join(dir, filepath.Base(missing)+".go"), []byte("package app\n\nimport _ \""+missing+"\"\n"))
		testkit.Go(t, dir, "mod", "vendor")
	}
	mustGenerate(t, dir)
	testkit.Go(t, dir, "mod", "vendor")
	testkit.Go(t, dir, "list", "-deps", "./generated")
}
