package generate

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// An ownChecker checks the Go types and functions that a protocol names.
type ownChecker struct {
	plan.Source
	protocol *Protocol
	server   string // its import path; empty without one
	errs     *diag.List
}

// checkOwnCode reports what would keep p's file from compiling. The error is for a failure to load.
func (in input) checkOwnCode(p *Protocol, errs *diag.List) error {
	if len(p.Plan.Own) == 0 {
		return nil
	}
	// As the output, p's own file is hidden, so that an import of it is not yet a cycle.
	paths := in.paths
	paths.Output, paths.Also, paths.Unwritten = p.Path, packagesOf(p.Spec), maps.Clone(paths.Unwritten)
	delete(paths.Unwritten, p.Path)
	source, err := plan.LoadSource(&spec.Spec{}, paths)
	if err != nil {
		return err
	}
	c := ownChecker{Source: source, protocol: p, errs: errs}
	if in.spec.HasServer() {
		c.server, _ = paths.Resolve("./" + in.spec.Output.Value) // reported with the server
	}
	for _, own := range p.Plan.Own {
		switch obj := c.lookup(own); {
		case obj == nil:
		case own.Sum != nil:
			c.checkSum(own, obj)
		default:
			c.checkType(own, obj)
		}
	}
	return nil
}

// lookup returns nil after an error.
func (c ownChecker) lookup(own *protoplan.Own) types.Object {
	ref, name := own.Ref, c.protocol.Spec.Name.Value
	fix := "move " + ref.Name + " to a package that does not, or into the directory of " + name
	pkg, syntaxError := c.Package(own.Path)
	switch chain := c.ImportChain(own.Path, c.protocol.ImportPath); {
	case pkg == nil:
		hint := "check the import path; if it is in another module, run go get " + ref.Package
		if strings.HasPrefix(ref.Package, ".") {
			hint = "the path is relative to the spec, and must hold .go files"
		}
		c.errs.Errorf(ref.Pos, "there is no Go package at %s", ref.Package).Once().Hintf("%s", hint)
	case syntaxError != "":
		c.errs.Errorf(ref.Pos, "package %s has a syntax error", ref.Package).Once().Hintf("%s", syntaxError)
	case chain != nil:
		d := c.errs.Errorf(ref.Pos, "package %s imports %s, which has to import it", pkg.Name(), name).Once().Hintf("%s", fix)
		if len(chain) > 1 {
			d.Notef(token.Position{}, "it imports %s", strings.Join(chain, ", which imports "))
		}
	case own.Path == c.server || c.ImportChain(own.Path, c.server) != nil:
		c.errs.Errorf(ref.Pos, "package %s needs the generated server, which imports %s", pkg.Name(), name).Once().Hintf("%s", fix)
	default:
		return c.lookupIn(pkg, own)
	}
	return nil
}

func (c ownChecker) lookupIn(pkg *types.Package, own *protoplan.Own) types.Object {
	ref, scope, kind := own.Ref, pkg.Scope(), "type"
	if own.Sum != nil {
		kind = "function"
	}
	isOfKind := func(name string) bool {
		switch obj := scope.Lookup(name).(type) {
		case *types.TypeName:
			return own.Sum == nil
		case *types.Func, *types.Var:
			_, callable := obj.Type().Underlying().(*types.Signature)
			return own.Sum != nil && callable
		}
		return false
	}
	switch obj := scope.Lookup(ref.Name); {
	case obj == nil:
		names := slices.DeleteFunc(scope.Names(), func(name string) bool { return !isOfKind(name) || c.Hidden(scope.Lookup(name)) != "" })
		c.errs.Errorf(ref.Pos, "package %s has no %s %s", pkg.Name(), kind, ref.Name).Once().Hintf("declare it there, or correct the path").Suggest(ref.Name, names)
	case !isOfKind(ref.Name):
		c.at(own, obj, "%s.%s is not a %s", pkg.Name(), ref.Name, kind).Hintf("a field's type: is a type, and its checksum: a function")
	case c.Hidden(obj) != "":
		c.at(own, obj, "the generated code has to name %s.%s, which %s", pkg.Name(), ref.Name, c.Hidden(obj)).
			Hintf("export it from a package that %s can import, or declare it in the directory of %[1]s", c.protocol.Spec.Name.Value)
	default:
		return obj
	}
	return nil
}

// at reports a mistake in a declaration, at the field that names it.
func (c ownChecker) at(own *protoplan.Own, obj types.Object, format string, args ...any) *diag.Diagnostic {
	return c.errs.Errorf(own.Ref.Pos, format, args...).Once().Notef(c.Position(obj.Pos()), "%s is declared here", obj.Name())
}

func (c ownChecker) checkSum(own *protoplan.Own, f types.Object) {
	kinds := map[int]types.BasicKind{8: types.Uint8, 16: types.Uint16, 32: types.Uint32, 64: types.Uint64}
	one := func(t types.Type) *types.Tuple { return types.NewTuple(types.NewParam(token.NoPos, nil, "", t)) }
	want := types.NewSignatureType(nil, nil, nil, one(gotype.Bytes), one(types.Typ[kinds[own.Sum.Bits]]), false)
	if !types.Identical(f.Type().Underlying(), want) {
		c.at(own, f, "%s.%s cannot be the checksum of a %s, as it is %s", f.Pkg().Name(), f.Name(), own.Sum.Name, gotype.String(f.Type())).
			Hintf("it must be %s", gotype.String(want))
	}
}

func (c ownChecker) checkType(own *protoplan.Own, obj types.Object) {
	t, label := obj.Type(), obj.Pkg().Name()+"."+obj.Name()
	generic, _ := t.(interface{ TypeParams() *types.TypeParamList })
	switch _, pointer := gotype.Deref(t.Underlying()); {
	case gotype.IsInvalid(t.Underlying()):
		c.at(own, obj, "%s has a type that does not compile", label).Hintf("run go build to see why")
		return
	case pointer || types.IsInterface(t) || generic != nil && generic.TypeParams().Len() > 0:
		c.at(own, obj, "%s cannot be the type of a field", label).Hintf("name a type that is no interface or pointer, and has no type parameters")
		return
	}
	read := shape.UnmarshalBinary
	if own.Self {
		read = shape.UnmarshalAt
	}
	clone := shape.Shape{Name: "Clone", Text: "() " + obj.Name(), Results: []shape.Slot{shape.Exactly(t)}}
	for _, s := range []shape.Shape{shape.AppendBinary, read, clone} {
		switch f := gotype.Method(t, s.Name); {
		case f == nil && s.Name == clone.Name:
			// Another module's UnmarshalBinary copies, as package encoding says, and could not be given one.
			if (own.Self || strings.HasPrefix(own.Ref.Package, ".")) && hasBytes(t, map[types.Type]bool{}) {
				c.at(own, obj, "%s has a []byte, which may point into the input, and no method Clone", label).Hintf("add Clone%s, which copies it", s.Text)
			}
		case f == nil && own.Self && s.Name == read.Name:
			c.at(own, obj, "%s has no method %s, by which it would find its own end", label, s.Name).Hintf("add %s%s, or give the field another size", s.Name, s.Text)
		case f == nil:
			c.at(own, obj, "%s has no method %s", label, s.Name).Hintf("add %s%s", s.Name, s.Text)
		case !s.Fits(f):
			c.at(own, f, "%s.%s has the wrong signature", label, s.Name).Hintf("it must be %s%s", s.Name, s.Text)
		case s.Name == read.Name && types.NewMethodSet(t).Lookup(nil, s.Name) != nil:
			c.at(own, f, "%s.%s takes its receiver by value, so what it reads would be lost", label, s.Name).Hintf("declare it on *%s", obj.Name())
		}
	}
}

// hasBytes reports whether a value of type t is or can reach a []byte.
func hasBytes(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] || !gotype.Shares(t) {
		return false
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return hasBytes(f.Type(), seen) })
	case interface{ Elem() types.Type }:
		return types.Identical(t.Underlying(), gotype.Bytes) || hasBytes(u.Elem(), seen)
	}
	return false
}
