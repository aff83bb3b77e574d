package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// eval returns the value of e, which may be nil, and notes its accesses.
func (a *activation) eval(e ast.Expr) pointers {
	if e == nil || a.info.Types[e].IsType() {
		return nil
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return a.eval(e.X)
	case *ast.CallExpr:
		return nthOf(a.call(e), 0)
	case *ast.CompositeLit:
		return a.composite(e)
	case *ast.TypeAssertExpr:
		return a.asserted(a.eval(e.X), a.typeOf(e))
	case *ast.BinaryExpr:
		a.eval(e.X)
		a.eval(e.Y)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return pointersTo(a.place(e.X)...)
		}
		a.eval(e.X)
	case *ast.SliceExpr:
		a.evalAll([]ast.Expr{e.Low, e.High, e.Max}, 3)
		in := a.elements(e.X)
		if isEmptied(a.info, e) {
			a.note(in, e.X, empties)
		}
		if !isString(a.info, e) {
			return pointersTo(in...)
		}
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		in := a.place(e)
		if !isSynchronised(a.typeOf(e)) || !is[*types.Struct](a.typeOf(e)) {
			a.note(in, e, reads)
		}
		return a.load(in, a.typeOf(e))
	}
	return nil
}

// typeOf leaves out the ok of v, ok := e.
func (a *activation) typeOf(e ast.Expr) types.Type {
	if tuple, ok := a.info.TypeOf(e).(*types.Tuple); ok && tuple.Len() > 0 {
		return tuple.At(0).Type()
	}
	return a.info.TypeOf(e)
}

// evalAll returns n values, from as many expressions or from one call.
func (a *activation) evalAll(list []ast.Expr, n int) []pointers {
	values := make([]pointers, n)
	for i, e := range list {
		var these []pointers
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && len(list) == 1 {
			these = a.call(call)
		} else {
			a.runGiven(e)
			these = []pointers{a.eval(e)}
		}
		copy(values[min(i, n):], these)
	}
	return values
}

// runGiven runs e if it is a function, on the chance that whoever gets it calls it.
func (a *activation) runGiven(e ast.Expr) {
	if e == nil {
		return
	}
	if _, f := a.resolve(a.info, e); f != nil {
		a.call(&ast.CallExpr{Fun: e})
	}
}

// place returns where e is. A value that is in no variable is put in one.
func (a *activation) place(e ast.Expr) []location {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := a.info.ObjectOf(e).(*types.Var); ok && (!isGlobal(v) || a.isOwn(v.Pkg())) {
			return a.variable(v)
		}
		return nil
	case *ast.SelectorExpr:
		selection := a.info.Selections[e]
		if selection == nil {
			return a.place(e.Sel)
		}
		if selection.Kind() != types.FieldVal {
			return nil
		}
		in, _ := a.descend(a.base(e.X), a.typeOf(e.X), selection.Index())
		return in
	case *ast.IndexExpr:
		a.eval(e.Index)
		return a.elements(e.X)
	case *ast.StarExpr:
		return a.eval(e.X).targets()
	}
	temporary := a.made(e.End(), "value")
	a.store(temporary, a.eval(e))
	return temporary
}

// base is place for the x of x.f, which is read only if it has to be followed.
func (a *activation) base(x ast.Expr) []location {
	in := a.place(x)
	if !is[*types.Struct](a.typeOf(x)) {
		a.note(in, x, reads)
	}
	return in
}

// elements returns where those of x are.
func (a *activation) elements(x ast.Expr) []location {
	if is[*types.Array](a.typeOf(x)) {
		return a.place(x)
	}
	return a.eval(x).targets()
}

// asserted returns the t in an interface.
func (a *activation) asserted(v pointers, t types.Type) pointers {
	if named, ok := a.instances(t); ok && slices.ContainsFunc(v.targets(), func(l location) bool { return l.shared }) {
		return pointersTo(named)
	}
	return v
}

func (a *activation) composite(e *ast.CompositeLit) (v pointers) {
	t, isPointer := gotype.Deref(a.typeOf(e)) // as in a list of pointers
	fields, isStruct := under(t).(*types.Struct)
	for i, element := range e.Elts {
		var path string
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
			if isStruct {
				path = types.ExprString(pair.Key) + "."
			} else {
				a.eval(pair.Key)
			}
		} else if isStruct && i < fields.NumFields() {
			path = fields.Field(i).Name() + "."
		}
		a.runGiven(element)
		for _, p := range a.eval(element) {
			v = append(v, pointer{path + p.path, p.to})
		}
	}
	if !isPointer && (isStruct || is[*types.Array](t)) {
		return v
	}
	contents := a.made(e.Pos(), "new")
	a.store(contents, v)
	return pointersTo(contents...)
}
