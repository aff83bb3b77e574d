package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// checkCloses fails where it is unclear whose job a state's Close is, until the
// entry's close: says. A wrong guess would close something twice, or never.
func (c *checker) checkCloses() {
	for _, s := range c.plan.State {
		method := c.method(s.Type, "Close")
		if s.Entry.Close != nil || method == nil {
			continue
		}
		label, call := gotype.String(s.Type), c.callOfClose(s, method)
		switch {
		case s.Closes && call != nil:
			c.fail(c.aboutState(s, "the server closes %s, and so does the program", label).
				Notef(c.Position(call.Pos()), "Close is called here").
				Hintf("remove that call; or add close: false to leave it to the program, or close: true if a second Close is harmless"))
		case s.Closes && mayBeGiven(s):
			c.fail(c.aboutState(s, "%s has the Close of an embedded field, which its constructor may have been given", label).
				Notef(c.Position(s.Constructor.Func.Pos()), "a parameter of %s holds one of that type", s.Constructor.Func.Name()).
				Hintf("add close: true if the state owns it, or else close: false"))
		case s.Scope == spec.ScopeConnection && call == nil && fitsAny(method, shape.Close) && !isBorrowed(s):
			c.fail(c.aboutState(s, "%s has connection scope, so its Close would never be called", label).
				Notef(c.Position(method.Pos()), "Close is declared here").
				Hintf("call it from a handler's OnClose, or add close: false"))
		}
	}
}

func isBorrowed(s *plan.State) bool {
	return s.Promotes("Close", plan.ArgState) || s.Promotes("Close", plan.ArgConfig)
}

func (c *checker) aboutState(s *plan.State, format string, args ...any) *diag.Diagnostic {
	return &diag.Diagnostic{Pos: s.Entry.Type.Pos, Message: fmt.Sprintf(format, args...)}
}

// callOfClose finds a use of the method on s, or on the field that s has it from. A
// constructor that fails has to clean up after itself, so a use there is none.
func (c *checker) callOfClose(s *plan.State, method *types.Func) ast.Node {
	var constructor *function
	if s.Constructor != nil {
		constructor = c.functions[s.Constructor.Func.Origin()]
	}
	for _, u := range c.uses[method] {
		n := u.Node()
		inConstructor := constructor != nil && constructor.body.Pos() <= n.Pos() && n.End() <= constructor.body.End()
		if !inConstructor && selectsFrom(u.info, n, s.Type, len(s.Embedded("Close"))) {
			return n
		}
	}
	return nil
}

// selectsFrom reports whether n selects from a t, through at most depth embedded fields.
func selectsFrom(info *types.Info, n ast.Node, t *types.Named, depth int) bool {
	selector, ok := n.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	x := ast.Unparen(selector.X)
	if named := gotype.Named(info.TypeOf(x)); named != nil && named.Origin() == t.Origin() {
		return true
	}
	inner, ok := x.(*ast.SelectorExpr)
	if !ok || depth == 0 {
		return false
	}
	field, ok := info.Uses[inner.Sel].(*types.Var)
	return ok && field.Embedded() && selectsFrom(info, inner, t, depth-1)
}

// mayBeGiven reports whether the field that s has Close from could come out of a
// struct that its constructor takes.
func mayBeGiven(s *plan.State) bool {
	embedded, seen := s.Embedded("Close"), map[types.Type]bool{}
	if s.Constructor == nil || len(embedded) == 0 {
		return false
	}
	var holds func(*types.Var) bool
	holds = func(v *types.Var) bool {
		elem, _ := gotype.Deref(v.Type())
		if seen[elem] || v.IsField() && !v.Exported() && v.Pkg() != s.Constructor.Func.Pkg() {
			return false
		}
		seen[elem] = true
		fields, isStruct := elem.Underlying().(*types.Struct)
		return slices.ContainsFunc(embedded, func(field types.Type) bool { return plan.Fills(v.Type(), field) }) ||
			isStruct && slices.ContainsFunc(slices.Collect(fields.Fields()), holds)
	}
	return slices.ContainsFunc(slices.Collect(s.Constructor.Func.Signature().Params().Variables()), holds)
}

func fitsAny(f *types.Func, shapes []shape.Shape) bool {
	return slices.ContainsFunc(shapes, func(s shape.Shape) bool { return s.Fits(f) })
}

// checkLifecycle warns of a method that looks meant to be a state's Ready or Close, and
// that nothing calls.
func (c *checker) checkLifecycle() {
	for _, s := range c.plan.State {
		if s.Entry.Ready == nil && s.Scope == spec.ScopeServer {
			c.checkNearMiss(s, shape.Ready)
		}
		if s.Entry.Close == nil && s.Scope != spec.ScopeConnection {
			c.checkNearMiss(s, shape.Close...)
		}
		if s.Readies && c.plan.Spec.Admin == nil && !c.healthAsksReady() && len(c.uses[c.method(s.Type, "Ready")]) == 0 {
			c.warnOfState(s, c.method(s.Type, "Ready"), "Ready", "add admin: {} to the spec",
				"%s has Ready, but without admin there is no /readyz to ask it", gotype.String(s.Type))
		}
	}
}

func (c *checker) checkNearMiss(s *plan.State, shapes ...shape.Shape) {
	name, label := shapes[0].Name, gotype.String(s.Type)
	want := name + shapes[0].Text
	if s.IsCall(name) {
		return
	}
	if f := c.method(s.Type, name); f != nil {
		if !fitsAny(f, shapes) && takesOnlyContext(f) && len(c.uses[f]) == 0 {
			c.warnOfState(s, f, name, "make it "+want, "%s.%s has the wrong signature, so it would never be called", label, name)
		}
		return
	}
	if obj, index, _ := types.LookupFieldOrMethod(s.Type, true, nil, name); obj == nil && index != nil {
		c.warnOfState(s, s.Type.Obj(), name, "give it its own "+want, "%s embeds two types that have %s, so Go promotes neither", label, name)
		return
	}
	methods := c.methods[s.Type]
	for _, other := range slices.Sorted(maps.Keys(methods)) {
		f := methods[other]
		if isAlike(other, name) && fitsAny(f, shapes) && len(c.uses[f]) == 0 && c.isOwn(f.Pkg()) {
			c.warnOfState(s, f, name, "name it "+name, "%s has a method %s, which would never be called", label, other)
		}
	}
}

// isAlike allows one slip, or a word before the name, as in IsReady and OnClose.
func isAlike(method, name string) bool {
	method, name = spec.Fold(method), spec.Fold(name)
	return diag.Distance(method, name) <= 1 || method == "is"+name || method == "on"+name
}

// takesOnlyContext is false of a method such as Close(room string), which has another job.
func takesOnlyContext(f *types.Func) bool {
	params := f.Signature().Params()
	return params.Len() == 0 || params.Len() == 1 && gotype.Is(params.At(0).Type(), "context", "Context")
}

// warnOfState warns at obj, or at the state's type if obj is not the user's.
func (c *checker) warnOfState(s *plan.State, obj types.Object, method, fix, format string, args ...any) {
	if !c.isOwn(obj.Pkg()) {
		obj = s.Name()
	}
	if c.ignored[c.lineOf(obj.Pos())] {
		return
	}
	d := &diag.Diagnostic{Pos: c.Position(obj.Pos()), Message: fmt.Sprintf(format, args...)}
	c.found[obj.Pos()] = d.Hintf("%s; or if it is not for the server, add %s: false to the state's entry", fix, strings.ToLower(method))
}
