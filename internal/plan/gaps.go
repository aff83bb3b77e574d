package plan

import (
	"fmt"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A Gap is a declaration that a spec needs and the code lacks.
type Gap struct {
	Object types.Object // a type, a method, a constructor or a constant
	Owner  string       // the name of the type that it belongs with
	Dir    string       // of its package, which may not exist
	File   string       // that declares Owner, if one does
	Doc    string       // one paragraph, to follow the name
	Guess  string       // what the spec could not say about it, if anything
	HTTP   bool         // it is a method whose error answers an HTTP request
}

// A sketcher finds the gaps. Each is declared as it is found, so that the rest of
// the spec is planned as though it were filled.
type sketcher struct {
	*builder
	gaps    []*Gap
	fresh   map[*types.TypeName]*Gap
	added   map[*types.TypeName][]*types.Func
	homes   map[string]*types.Package // those that the spec names and can be added to, by path
	dirs    map[string]string         // theirs
	imports map[string][]string       // that the gaps need, by path
}

// Gaps returns what has to be added for s to generate. Mistakes that hide what
// that is go to errs, and then there is no result.
func Gaps(s *spec.Spec, paths Paths, errs *diag.List) ([]*Gap, error) {
	program, err := load(s, paths)
	if err != nil {
		return nil, err
	}
	k := &sketcher{
		builder: &builder{program: program, errs: errs, plan: &Plan{Spec: s}},
		fresh:   map[*types.TypeName]*Gap{}, added: map[*types.TypeName][]*types.Func{},
		homes: map[string]*types.Package{}, dirs: map[string]string{}, imports: map[string][]string{},
	}
	for _, ref := range typeRefs(s) {
		k.declareRef(*ref)
	}
	k.sketchState()
	k.sketchHelpers()
	k.sketchPipelines()
	k.sketchSettings()
	if errs.Len() > 0 {
		return nil, nil
	}
	return k.gaps, nil
}

// stubbable reports whether ref's package is the user's own, to be added to.
func (p *program) stubbable(ref spec.TypeRef) bool {
	path, err := p.resolve(ref.Package)
	return err == nil && p.dirOf(ref.Package) != "" && (p.packages[path] == nil || p.syntaxError(p.packages[path]) == "")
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

// declareRef declares the type that ref names, if it is missing. What it cannot
// declare is reported where it is used.
func (k *sketcher) declareRef(ref spec.TypeRef) {
	if !k.stubbable(ref) {
		return
	}
	path, _ := k.resolve(ref.Package)
	if k.homes[path] == nil {
		k.dirs[path], k.homes[path] = k.dirOf(ref.Package), types.NewPackage(path, packageName(path))
		if pkg := k.packages[path]; pkg != nil && len(pkg.Syntax) > 0 {
			k.homes[path] = pkg.Types
		}
	}
	pkg := k.homes[path]
	if pkg.Scope().Lookup(ref.Name) != nil {
		return
	}
	if !k.isFree(pkg, ref.Name) {
		k.errs.Errorf(ref.Pos, "a type in package %s cannot be named %s, which Go or the generated code needs", pkg.Name(), ref.Name).Hintf("give it another name")
	}
	k.checkName(ref.Pos, pkg, ref.Name)
	k.declareType(pkg, ref.Name, "", types.NewStruct(nil, nil))
}

func (k *sketcher) isFree(pkg *types.Package, name string) bool {
	return pkg.Scope().Lookup(name) == nil && types.Universe.Lookup(name) == nil && name != "init" && name != "main" &&
		(pkg.Path() != k.output.Path || !slices.Contains(reserved, name))
}

// freeName returns name, with a number if it is taken.
func (k *sketcher) freeName(pkg *types.Package, name string) string {
	free := name
	for n := 2; !k.isFree(pkg, free); n++ {
		free = fmt.Sprint(name, n)
	}
	return free
}

// dir returns the directory of pkg, or "" if it is not the user's.
func (k *sketcher) dir(pkg *types.Package) string {
	if pkg == nil {
		return ""
	}
	if dir, named := k.dirs[pkg.Path()]; named {
		return dir
	}
	return k.dirOf(pkg.Path())
}

// declare records obj, which goes beside owner if they share a package.
func (k *sketcher) declare(obj types.Object, owner *types.TypeName, doc string) *Gap {
	g := &Gap{Object: obj, Owner: owner.Name(), Dir: k.dir(obj.Pkg()), Doc: doc}
	g.File = k.fset.PositionFor(owner.Pos(), false).Filename
	if f, ok := obj.(*types.Func); ok && f.Signature().Recv() != nil {
		k.added[owner] = append(k.added[owner], f)
	} else {
		obj.Pkg().Scope().Insert(obj)
	}
	k.gaps = append(k.gaps, g)
	return g
}

func (k *sketcher) declareType(pkg *types.Package, name, doc string, underlying types.Type) *types.Named {
	t := types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), underlying, nil)
	k.fresh[t.Obj()] = k.declare(t.Obj(), t.Obj(), doc)
	return t
}

// declareMethod gives t a method, with a pointer receiver unless it has others and
// none of them does.
func (k *sketcher) declareMethod(t *types.Named, pos token.Position, name, doc string, params []*types.Var, results ...types.Type) *Gap {
	pointer := t.NumMethods() == 0
	for f := range t.Methods() {
		_, is := gotype.Deref(f.Signature().Recv().Type())
		pointer = pointer || is
	}
	return k.declareMethodOn(t, pointer, pos, name, doc, params, results...)
}

func (k *sketcher) declareMethodOn(t *types.Named, pointer bool, pos token.Position, name, doc string, params []*types.Var, results ...types.Type) *Gap {
	t = t.Origin()
	var receiver types.Type = t
	if pointer {
		receiver = types.NewPointer(t)
	}
	receiverName := string([]rune(gotype.Unexported(t.Obj().Name()))[0])
	for f := range t.Methods() {
		if own := f.Signature().Recv().Name(); own != "" && own != "_" {
			receiverName = own
		}
	}
	sig := signature(variable(receiverName, receiver), params, results...)
	k.checkImports(pos, t.Obj().Pkg(), sig)
	return k.declare(types.NewFunc(token.NoPos, t.Obj().Pkg(), name, sig), t.Obj(), doc)
}

// describe gives a new type its comment, from the first place that names it.
func (k *sketcher) describe(t *types.Named, format string, args ...any) {
	if g := k.fresh[t.Obj()]; g != nil && g.Doc == "" {
		g.Doc = fmt.Sprintf(format, args...)
	}
}

// typeOf is lookup, with the types that are new.
func (k *sketcher) typeOf(ref spec.TypeRef) *types.Named {
	path, _ := k.resolve(ref.Package)
	if pkg := k.homes[path]; pkg != nil {
		if obj, ok := pkg.Scope().Lookup(ref.Name).(*types.TypeName); ok && k.fresh[obj] != nil {
			return obj.Type().(*types.Named)
		}
	}
	return k.lookup(ref)
}

// allMethods is methodsOf, with the methods that are new.
func (k *sketcher) allMethods(t *types.Named, label string, pos token.Position) *methods {
	m := k.methodsOf(t, label, pos)
	for _, f := range k.added[t.Obj()] {
		m.byName[f.Name()] = f
	}
	return m
}

// canAdd reports whether t can be given a method of that name.
func (k *sketcher) canAdd(t *types.Named, name string) bool {
	obj, index, _ := types.LookupFieldOrMethod(t, true, t.Obj().Pkg(), name)
	return obj == nil && index == nil && !types.IsInterface(t) && k.dir(t.Obj().Pkg()) != "" &&
		!slices.ContainsFunc(k.added[t.Obj()], func(f *types.Func) bool { return f.Name() == name })
}

// checkImports checks that code in pkg can spell t, and notes what it imports to.
func (k *sketcher) checkImports(pos token.Position, pkg *types.Package, t types.Type) {
	for _, part := range gotype.Split(t) {
		switch other := part.Pkg; {
		case other == nil || other.Path() == pkg.Path():
		case !token.IsExported(part.Text):
			k.errs.Errorf(pos, "package %s would have to name %s.%s, which is not exported", pkg.Name(), other.Name(), part.Text).Hintf("export it")
		case other.Path() == k.output.Path || k.reaches(other.Path(), pkg.Path(), map[string]bool{}):
			k.errs.Errorf(pos, "package %s would have to import %s for %s, which makes an import cycle", pkg.Name(), other.Name(), part.Text).
				Hintf("move %s to a package that both can import", part.Text)
		case !slices.Contains(k.imports[pkg.Path()], other.Path()):
			k.imports[pkg.Path()] = append(k.imports[pkg.Path()], other.Path())
		}
	}
}

// reaches follows the imports of the user's packages, and those that the gaps need.
func (k *sketcher) reaches(from, to string, seen map[string]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	next := slices.Clone(k.imports[from])
	if pkg := k.listed[from]; pkg != nil && isOwn(pkg) {
		for path := range pkg.Imports {
			next = append(next, path)
		}
	}
	return slices.ContainsFunc(next, func(path string) bool { return k.reaches(path, to, seen) })
}

// foreign stands for a type of a package that need not be loaded. It has that
// type's name, which is all that a shape and a signature's text ask for.
func foreign(pkg, name string, args ...types.Type) types.Type {
	t := types.NewNamed(types.NewTypeName(token.NoPos, types.NewPackage(pkg, path.Base(pkg)), name, nil), types.NewStruct(nil, nil), nil)
	if len(args) == 0 {
		return t
	}
	params := make([]*types.TypeParam, len(args))
	for i := range params {
		params[i] = types.NewTypeParam(types.NewTypeName(token.NoPos, nil, "T", nil), types.NewInterfaceType(nil, nil))
	}
	t.SetTypeParams(params)
	instance, _ := types.Instantiate(nil, t, args, false) // it fails only in validation
	return instance
}

func variable(name string, t types.Type) *types.Var { return types.NewParam(token.NoPos, nil, name, t) }

func signature(receiver *types.Var, params []*types.Var, results ...types.Type) *types.Signature {
	var unnamed []*types.Var
	for _, t := range results {
		unnamed = append(unnamed, variable("", t))
	}
	return types.NewSignatureType(receiver, nil, nil, types.NewTuple(params...), types.NewTuple(unnamed...), false)
}
