package stub

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// A declaration is one that a spec needs and the code lacks.
type declaration struct {
	object types.Object   // a type, a method, a constructor or a constant
	owner  string         // the name of the type that it belongs with
	dir    string         // of its package, which may not exist
	file   string         // that declares owner, if one does
	doc    string         // one paragraph, to follow the name
	guess  string         // what the spec could not say about it, if anything
	codec  builtin.Traits // for a method that takes messages, those of its pipeline
}

// A finder finds what is missing. It tells the Checker of each declaration as it is
// found, so that the rest of the spec is read as though that were written.
type finder struct {
	*plan.Checker
	missing    []*declaration
	newTypes   map[*types.TypeName]*declaration
	newMethods map[*types.TypeName][]string
	packages   map[string]*types.Package // those that the spec names and can be added to, by path
	dirs       map[string]string         // theirs
	imports    map[string][]string       // that the declarations need, by path
}

// findMissing returns what has to be added for the spec to generate. The result is
// of no use if the Checker then has errors.
func findMissing(c *plan.Checker) []*declaration {
	f := &finder{
		Checker: c, newTypes: map[*types.TypeName]*declaration{}, newMethods: map[*types.TypeName][]string{},
		packages: map[string]*types.Package{}, dirs: map[string]string{}, imports: map[string][]string{},
	}
	services := c.Spec.Services() // only the user knows what one is to serve
	for _, ref := range plan.TypeRefs(c.Spec) {
		if !slices.ContainsFunc(services, func(s *spec.State) bool { return ref == &s.Type }) {
			f.declareRef(*ref)
		}
	}
	f.describeState()
	f.completeHelpers()
	f.completePipelines()
	f.declareSettings()
	return f.missing
}

// declareRef declares the type that ref names, if it is missing. What it cannot
// declare is reported where it is used.
func (f *finder) declareRef(ref spec.TypeRef) {
	pkg := f.Source.Editable(ref.Package)
	if pkg == nil {
		return
	}
	if f.packages[pkg.Path()] == nil {
		f.packages[pkg.Path()], f.dirs[pkg.Path()] = pkg, f.Source.Dir(ref.Package)
	}
	pkg = f.packages[pkg.Path()] // a new package is made only once
	if pkg.Scope().Lookup(ref.Name) != nil {
		return
	}
	if !f.isFree(pkg, ref.Name) {
		f.Errors.Errorf(ref.Pos, "a type in package %s cannot be named %s, which Go or the generated code needs", pkg.Name(), ref.Name).Hintf("give it another name")
	}
	f.CheckName(ref.Pos, pkg, ref.Name)
	f.declareType(pkg, ref.Name, "", types.NewStruct(nil, nil))
}

func (f *finder) isFree(pkg *types.Package, name string) bool {
	return pkg.Scope().Lookup(name) == nil && types.Universe.Lookup(name) == nil && name != "init" && name != "main" &&
		!f.Output.Reserves(pkg, name)
}

// freeName returns name, with a number if it is taken.
func (f *finder) freeName(pkg *types.Package, name string) string {
	free := name
	for n := 2; !f.isFree(pkg, free); n++ {
		free = fmt.Sprint(name, n)
	}
	return free
}

// dir returns the directory of pkg, or "" if it is not the user's.
func (f *finder) dir(pkg *types.Package) string {
	if pkg == nil {
		return ""
	}
	if dir, named := f.dirs[pkg.Path()]; named {
		return dir
	}
	return f.Source.Dir(pkg.Path())
}

// declare records obj, which goes beside owner if they share a package.
func (f *finder) declare(obj types.Object, owner *types.TypeName, doc string) *declaration {
	decl := &declaration{object: obj, owner: owner.Name(), dir: f.dir(obj.Pkg()), doc: doc}
	decl.file = f.Source.Fset.PositionFor(owner.Pos(), false).Filename
	if method, ok := obj.(*types.Func); ok && method.Signature().Recv() != nil {
		f.newMethods[owner] = append(f.newMethods[owner], method.Name())
		f.AssumeMethod(owner, method)
	} else {
		obj.Pkg().Scope().Insert(obj)
	}
	f.missing = append(f.missing, decl)
	return decl
}

func (f *finder) declareType(pkg *types.Package, name, doc string, underlying types.Type) *types.Named {
	t := types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), underlying, nil)
	f.newTypes[t.Obj()] = f.declare(t.Obj(), t.Obj(), doc)
	f.AssumeType(t)
	return t
}

// declareMethod gives t a method, with a pointer receiver unless it has others and
// none of them does.
func (f *finder) declareMethod(t *types.Named, pos token.Position, name, doc string, params []*types.Var, results ...types.Type) *declaration {
	pointer := t.NumMethods() == 0
	for method := range t.Methods() {
		_, is := gotype.Deref(method.Signature().Recv().Type())
		pointer = pointer || is
	}
	return f.declareMethodOn(t, pointer, pos, name, doc, params, results...)
}

func (f *finder) declareMethodOn(t *types.Named, pointer bool, pos token.Position, name, doc string, params []*types.Var, results ...types.Type) *declaration {
	t = t.Origin()
	var receiver types.Type = t
	if pointer {
		receiver = types.NewPointer(t)
	}
	receiverName := string([]rune(gotype.Unexported(t.Obj().Name()))[0])
	for method := range t.Methods() {
		if own := method.Signature().Recv().Name(); own != "" && own != "_" {
			receiverName = own
		}
	}
	sig := signature(variable(receiverName, receiver), params, results...)
	f.checkImports(pos, t.Obj().Pkg(), sig)
	return f.declare(types.NewFunc(token.NoPos, t.Obj().Pkg(), name, sig), t.Obj(), doc)
}

// describe gives a new type its comment, from the first place that names it.
func (f *finder) describe(t *types.Named, format string, args ...any) {
	if decl := f.newTypes[t.Obj()]; decl != nil && decl.doc == "" {
		decl.doc = fmt.Sprintf(format, args...)
	}
}

// typeOf returns the type that ref names, which may be a new one, or nil after an error.
func (f *finder) typeOf(ref spec.TypeRef) *types.Named {
	if v := f.Value(ref); v != nil {
		return v.Type
	}
	return nil
}

// isNew reports whether t is one of the types to be added.
func (f *finder) isNew(t types.Type) bool {
	named, ok := t.(*types.Named)
	return ok && f.newTypes[named.Obj()] != nil
}

// canAdd reports whether t can be given a method of that name.
func (f *finder) canAdd(t *types.Named, name string) bool {
	obj, index, _ := types.LookupFieldOrMethod(t, true, t.Obj().Pkg(), name)
	return obj == nil && index == nil && !types.IsInterface(t) && f.dir(t.Obj().Pkg()) != "" &&
		!slices.Contains(f.newMethods[t.Obj()], name)
}
