package plan

import (
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// lookup returns the type that ref names, or nil after an error.
func (b *builder) lookup(ref spec.TypeRef) *types.Named {
	if t := b.assumedType(ref); t != nil {
		return t
	}
	pkg := b.lookupPackage(ref)
	if pkg == nil {
		return nil
	}
	scope := pkg.Types.Scope()
	obj, ok := scope.Lookup(ref.Name).(*types.TypeName)
	if other := scope.Lookup(ref.Name); other != nil && !ok {
		b.errs.Errorf(ref.Pos, "%s.%s is not a type", pkg.Name, ref.Name).Notef(b.position(other.Pos()), "%s is declared here", ref.Name).
			Hintf("name a type such as a struct, which has the work in its methods")
		return nil
	}
	if !ok {
		names := slices.DeleteFunc(scope.Names(), func(name string) bool {
			_, isType := scope.Lookup(name).(*types.TypeName)
			return !isType || !b.output.Sees(scope.Lookup(name))
		})
		b.orStub(ref.Package, b.errs.Errorf(ref.Pos, "package %s has no type %s", pkg.Name, ref.Name).Once().
			Hintf("declare it there, or correct the path").Suggest(ref.Name, names))
		return nil
	}
	named := gotype.Named(obj.Type())
	if gotype.IsInvalid(obj.Type()) || named != nil && named.Underlying() == types.Typ[types.Invalid] {
		b.invalid(ref.Pos, obj)
		return nil
	}
	if named == nil || types.IsInterface(named) {
		b.errs.Errorf(ref.Pos, "%s.%s is not a concrete type with methods of its own", pkg.Name, ref.Name).
			Notef(b.position(obj.Pos()), "%s is declared here", ref.Name).Hintf("name a type such as a struct")
		return nil
	}
	if !b.checkName(ref.Pos, obj.Pkg(), obj.Name()) {
		return nil
	}
	return named
}

func (b *builder) lookupPackage(ref spec.TypeRef) *packages.Package {
	path, err := b.Resolve(ref.Package)
	if err != nil {
		b.errs.Errorf(ref.Pos, "%s is outside any Go module", ref.Package).Once().Hintf("the path is relative to the spec")
		return nil
	}
	pkg := b.packages[path]
	switch {
	case ref.Package == "." && slices.Contains(builtin.Names(), ref.Name) && (pkg == nil || pkg.Types.Scope().Lookup(ref.Name) == nil):
		b.errs.Errorf(ref.Pos, "%s is a built-in, and no type beside the spec", ref.Name).Hintf("write codec: %s", ref.Name)
	case ref.Package == "." && (pkg == nil || len(pkg.Syntax) == 0):
		b.orStub(".", b.errs.Errorf(ref.Pos, "%s has no package before it, and there is no Go file beside the spec", ref.Name).
			Hintf("for a type in another directory, write ./DIR.%s", ref.Name))
	case pkg == nil || len(pkg.Syntax) == 0:
		d := b.errs.Errorf(ref.Pos, "there is no Go package at %s", ref.Package).Once()
		switch {
		case builtin.Imports(path):
			d.Hintf("it is vendored only once something imports it: import it as _, and run go mod tidy and go mod vendor")
		case strings.HasPrefix(path, gotype.Module+"/runtime/"):
			d.Hintf("run go get -tool %s/cmd/loopgen, and then go mod vendor if the module is vendored", gotype.Module)
		case strings.HasPrefix(ref.Package, "."):
			b.orStub(ref.Package, d.Hintf("the path is relative to the spec, and must hold .go files").Suggest(ref.Package, b.nearDir(ref.Package)))
		case b.dirOf(path) != "":
			b.orStub(path, d.Hintf("check the import path"))
		case !strings.Contains(strings.Split(path, "/")[0], "."):
			d.Hintf("for a directory beside the spec, write ./%s.%s", ref.Package, ref.Name)
		default:
			d.Hintf("check the import path; if it is in another module, run go get %s", ref.Package)
		}
	case b.syntaxError(pkg) != "":
		b.errs.Errorf(ref.Pos, "package %s has a syntax error", ref.Package).Once().Hintf("%s", b.syntaxError(pkg))
	case pkg.Name != "main" && b.importChain(path, b.output.Path) != nil:
		d := b.errs.Errorf(ref.Pos, "package %s imports the generated package, which has to import it", pkg.Name).Once().
			Hintf("take what it needs as a parameter of its constructor instead")
		if chain := b.importChain(path, b.output.Path); len(chain) > 1 {
			d.Notef(token.Position{}, "it imports %s", strings.Join(chain, ", which imports "))
		}
	default:
		return pkg
	}
	return nil
}

// nearDir returns the directory that dir, which is not there, may be a misspelling of.
func (b *builder) nearDir(dir string) []string {
	parent, name := path.Split(dir)
	entries, _ := os.ReadDir(filepath.Join(b.Dir, filepath.FromSlash(parent))) // without it, there is no hint
	var names []string
	for _, e := range entries {
		if e.IsDir() {
			names = append(names, e.Name())
		}
	}
	if near, ok := diag.Nearest(name, names); ok && !slices.Contains(names, name) {
		return []string{parent + near}
	}
	return nil
}

// invalid reports a declaration that the type checker could not make sense of.
// Other type errors are tolerated: they may be about what is yet to be generated.
func (b *builder) invalid(pos token.Position, obj types.Object) {
	d := b.errs.Errorf(pos, "%s has a type that does not compile", obj.Name()).Notef(b.position(obj.Pos()), "%s is declared here", obj.Name())
	if pkg := b.packages[obj.Pkg().Path()]; pkg != nil {
		why := b.typeErrorNear(pkg, obj.Pos())
		d.Hintf("%s", why).Because(why)
	}
}

// orStub adds to the hint of an error about something that pkg lacks, if pkg is
// the user's own.
func (p *program) orStub(pkg string, d *diag.Diagnostic) {
	switch {
	case p.dirOf(pkg) == "":
	case strings.HasSuffix(d.Hint, "?"):
		d.Hint += " If not, loopgen stub adds what is missing"
	default:
		d.Hint += "; loopgen stub adds what is missing"
	}
}

func (m *methods) orStub(d *diag.Diagnostic) { m.program.orStub(m.typ.Obj().Pkg().Path(), d) }
