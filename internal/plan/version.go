package plan

import (
	"fmt"
	"go/version"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// checkGoVersion blames this binary for code that it cannot read, if that code is
// for a newer Go. Such a module is fine while it uses nothing new.
func (p *program) checkGoVersion() error {
	release, _, _ := strings.Cut(runtime.Version(), " ") // the Go whose parser is in this binary
	own := version.Lang(release)
	if own == "" { // a development build
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(p.packages)) {
		pkg := p.packages[path]
		if pkg.Module == nil || version.Compare(version.Lang("go"+pkg.Module.GoVersion), own) <= 0 {
			continue
		}
		if complaint := p.misreading(pkg); complaint != "" {
			return fmt.Errorf("this loopgen is too old to read package %s: it was built with %s, and the module is for go %s\n  %s\n"+
				"  run go tool loopgen, which the module's own Go builds, or install loopgen again with that Go",
				path, release, pkg.Module.GoVersion, complaint)
		}
	}
	return nil
}

// misreading returns an error that this binary finds in pkg and the module's own
// compiler does not, or "".
func (p *program) misreading(pkg *packages.Package) string {
	if syntax := p.syntaxError(pkg); syntax != "" && !compilerSays(pkg, "syntax error") {
		return syntax
	}
	if compilerSays(pkg, "") {
		return ""
	}
	for _, err := range pkg.TypeErrors {
		if !strings.Contains(err.Msg, "requires newer Go version") { // said of every such package
			return p.position(err.Pos).String() + ": " + strings.Join(strings.Fields(err.Msg), " ")
		}
	}
	return ""
}

func compilerSays(pkg *packages.Package, text string) bool {
	return slices.ContainsFunc(pkg.Errors, func(err packages.Error) bool {
		return err.Kind == packages.ListError && strings.Contains(err.Msg, text)
	})
}
