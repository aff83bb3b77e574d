package generate

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// neighbours finds the other specs of the module, or of the workspace. One that
// cannot be read is left out: its own run will say why.
func (in input) neighbours(wanted func(*spec.Spec) bool) (plans []*plan.Plan) {
	for _, path := range candidates(in.paths.Dir) {
		other, _ := open(path, in.paths.Tags)
		if other.spec == nil || path == in.absolute() || !wanted(other.spec) {
			continue
		}
		if p, err := other.outline(); err == nil {
			plans = append(plans, p)
		}
	}
	return plans
}

// outline returns as much of a plan as tells its routes. Only a whole one has those of gRPC.
func (in input) outline() (*plan.Plan, error) {
	if _, err := in.describe(); err != nil {
		return nil, err
	}
	if in.spec.GRPC() != nil {
		return plan.Build(in.spec, in.paths, planners, &diag.List{})
	}
	source, err := plan.LoadSource(in.spec, in.paths)
	return &plan.Plan{Spec: in.spec, Source: source}, err
}

// candidates lists the files that may be specs, in the main modules as seen from dir.
func candidates(dir string) (files []string) {
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}")
	list.Dir = dir
	roots, _ := list.Output()
	for root := range strings.Lines(string(roots)) {
		root, err := filepath.EvalSymlinks(strings.TrimRight(root, "\r\n"))
		if err != nil {
			continue
		}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && path != root && isOutsideModule(path):
				return fs.SkipDir
			case entry.Type().IsRegular() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)):
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}

// isOutsideModule reports whether a directory in a module holds none of its packages.
func isOutsideModule(dir string) bool {
	name := filepath.Base(dir)
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil || name[0] == '.' || name[0] == '_' || slices.Contains([]string{"vendor", "testdata", "node_modules"}, name)
}
