package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

// Dirs returns the directories of the user's own that a plan of s depends on:
// those of its packages, which need not exist yet, of all that these import, and
// of their modules.
func Dirs(s *spec.Spec, paths Paths) ([]string, error) {
	p := &program{Paths: paths}
	dirs := []string{filepath.Dir(paths.Output)}
	for _, pkg := range p.named(s) {
		dirs = append(dirs, p.dirOf(pkg))
	}
	config, done, err := paths.config()
	if err != nil {
		return nil, err
	}
	defer done()

	listed, err := list(config, p.patterns(s, "."))
	for _, pkg := range listed {
		if m := pkg.Module; m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "") {
			dirs = append(dirs, pkg.Dir, m.Dir)
		}
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return dir == "" }), err
}

// dirOf returns the directory of a package as a spec gives it, whether or not it
// exists. It is "" for an import path outside the spec's own module.
func (p *program) dirOf(pkg string) string {
	if strings.HasPrefix(pkg, ".") {
		return filepath.Join(p.Dir, filepath.FromSlash(pkg))
	}
	for parent := p.Dir; parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		path, err := importPathOf(parent)
		if err != nil {
			break
		}
		if below, ok := strings.CutPrefix(pkg+"/", path+"/"); ok {
			dir := filepath.Join(parent, filepath.FromSlash(below))
			if own, _ := importPathOf(dir); own == pkg {
				return dir
			}
		}
	}
	return ""
}
