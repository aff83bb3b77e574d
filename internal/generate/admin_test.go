package generate_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// Not parallel, because it sets the environment.
func TestPrometheusIsVendoredOnlyWithAdmin_Slow(t *testing.T) {
	dir := testkit.Module(t, echo...)
	t.Setenv("GOFLAGS", "-mod=vendor")
	testkit.Go(t, dir, "mod", "vendor")
	if _, err := os.Stat(filepath.Join(dir, "vendor/github.com/prometheus")); err == nil {
		t.Error("the tool alone brings in Prometheus")
	}
	testkit.WriteFile(t, filepath.Join(dir, "loopgen.yaml"), slices.Concat(echo[0].Data, []byte("admin: {}\n")))
	mustGenerate(t, dir)
	testkit.Go(t, dir, "mod", "vendor")
	testkit.Go(t, dir, "list", "-deps", ".")
}
