package plan

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// Source is the user's own code that a spec names, with all of the user's own
// that this imports: not the runtime's, and not a dependency's.
type Source struct {
	Packages []*packages.Package // with syntax and type information
	Fset     *token.FileSet
	program  *program
}

// LoadSource loads the code of s, and plans nothing.
func LoadSource(s *spec.Spec, paths Paths) (Source, error) {
	p, err := load(s, paths)
	if err != nil {
		return Source{}, err
	}
	return p.source(), nil
}

func (p *program) source() Source {
	s := Source{Fset: p.fset, program: p}
	for _, path := range slices.Sorted(maps.Keys(p.packages)) {
		if pkg := p.packages[path]; isOwn(pkg) {
			s.Packages = append(s.Packages, pkg)
		}
	}
	return s
}

// Position returns pos as a message shows it.
func (s Source) Position(pos token.Pos) token.Position { return s.program.position(pos) }

// Names reports whether pkg is the output's package, or one that the spec names.
func (s Source) Names(by *spec.Spec, pkg *types.Package) bool {
	return slices.Contains(s.program.patterns(by, s.program.output.Path), pkg.Path())
}

// Lookup returns the type that ref names, or nil.
func (s Source) Lookup(ref spec.TypeRef) *types.TypeName { return s.program.typeName(ref) }

// Package returns a package that was asked for, or nil if it has no files, and its first syntax error.
func (s Source) Package(path string) (pkg *types.Package, syntaxError string) {
	loaded := s.program.packages[path]
	if loaded == nil || len(loaded.Syntax) == 0 {
		return nil, ""
	}
	return loaded.Types, s.program.syntaxError(loaded)
}

// ImportChain returns the packages by which one of the user's own imports another, or nil.
func (s Source) ImportChain(from, to string) []string { return s.program.importChain(from, to) }

// Hidden says why the output cannot name obj, or returns "".
func (s Source) Hidden(obj types.Object) string {
	why, _ := s.program.output.hides(obj.Pkg(), obj.Name())
	return why
}

// Dir returns the directory of a package as a spec gives it, whether or not it
// exists. It is "" if the package is not the user's own.
func (s Source) Dir(pkg string) string { return s.program.dirOf(pkg) }

// Editable returns a package of the user's own as a spec gives it, which is a new one
// if it has no files. It is nil for another's, and for one with a syntax error.
func (s Source) Editable(pkg string) *types.Package {
	path, err := s.program.Resolve(pkg)
	if err != nil || s.Dir(pkg) == "" {
		return nil
	}
	switch loaded := s.program.packages[path]; {
	case loaded != nil && s.program.syntaxError(loaded) != "":
		return nil
	case loaded != nil && len(loaded.Syntax) > 0:
		return loaded.Types
	}
	return types.NewPackage(path, gotype.PackageName(path))
}

// Imports returns what a package imports, if it is the user's own.
func (s Source) Imports(path string) []string {
	if pkg := s.program.listed[path]; pkg != nil && isOwn(pkg) {
		return slices.Sorted(maps.Keys(pkg.Imports))
	}
	return nil
}

// Files returns the Go files of a package that the code imports, unless it is a standard one.
func (s Source) Files(path string) []string {
	if pkg := s.program.listed[path]; pkg != nil && pkg.Module != nil {
		return pkg.GoFiles
	}
	return nil
}

// Lacks returns a package that cannot be found, of the one at path and all that it imports, or "".
func (s Source) Lacks(path string) string {
	root := s.program.listed[path]
	if root == nil {
		return path
	}
	for pkg := range packages.Postorder([]*packages.Package{root}) {
		if len(pkg.GoFiles) == 0 && len(pkg.Errors) > 0 {
			return pkg.PkgPath
		}
	}
	return ""
}

// Setting returns the field of t that a key of with: sets, or nil.
func (s Source) Setting(t types.Type, key string) *types.Var {
	for _, f := range fieldsOf(t) {
		if spec.Fold(f.Name()) == spec.Fold(key) {
			return f.Var
		}
	}
	return nil
}

func (p *program) typeName(ref spec.TypeRef) *types.TypeName {
	path, err := p.Resolve(ref.Package)
	if err != nil || p.packages[path] == nil {
		return nil
	}
	t, _ := p.packages[path].Types.Scope().Lookup(ref.Name).(*types.TypeName)
	return t
}
