package stub

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// checkImports checks that code in pkg can spell t, and notes what it imports to.
func (f *finder) checkImports(pos token.Position, pkg *types.Package, t types.Type) {
	for _, part := range gotype.Split(t) {
		switch other := part.Pkg; {
		case other == nil || other.Path() == pkg.Path():
		case !token.IsExported(part.Text):
			f.Errors.Errorf(pos, "package %s would have to name %s.%s, which is not exported", pkg.Name(), other.Name(), part.Text).Hintf("export it")
		case other.Path() == f.Output.Path || f.reaches(other.Path(), pkg.Path(), map[string]bool{}):
			f.Errors.Errorf(pos, "package %s would have to import %s for %s, which makes an import cycle", pkg.Name(), other.Name(), part.Text).
				Hintf("move %s to a package that both can import", part.Text)
		case !slices.Contains(f.imports[pkg.Path()], other.Path()):
			f.imports[pkg.Path()] = append(f.imports[pkg.Path()], other.Path())
		}
	}
}

// reaches follows the imports of the user's packages, and those that will be added.
func (f *finder) reaches(from, to string, seen map[string]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	next := slices.Concat(f.imports[from], f.Source.Imports(from))
	return slices.ContainsFunc(next, func(path string) bool { return f.reaches(path, to, seen) })
}
