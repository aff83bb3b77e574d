package generate_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Not parallel, because it sets the environment.
func TestPrometheusIsVendoredOnlyWithAdmin(t *testing.T) {
	t.Setenv("GOFLAGS", "-mod=vendor")
	dir := newModule(t, echo...)
	goCommand(t, dir, "mod", "vendor")
	if _, err := os.Stat(filepath.Join(dir, "vendor/github.com/prometheus")); err == nil {
		t.Error("the tool alone brings in Prometheus")
	}
	writeFile(t, filepath.Join(dir, "loopgen.yaml"), slices.Concat(echo[0].Data, []byte("admin: {}\n")))
	mustGenerate(t, dir)
	goCommand(t, dir, "mod", "vendor")
	goCommand(t, dir, "list", "-deps", ".")
}
