package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// checkUnbuilt reports a part of a handler, or of state, that nothing builds. To
// build it unasked would be wrong where nil means something, as "not logged in".
func (f *flow) checkUnbuilt() {
	for _, v := range f.plan.Built {
		f.checkParts(v, v.Type)
	}
}

// checkParts takes v's type, or one that is embedded in it by value.
func (f *flow) checkParts(v plan.Built, t types.Type) {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return
	}
	for field := range fields.Fields() {
		isSetting := func(s plan.Setting) bool { return s.Field == field.Name() }
		if !f.isOwn(field.Pkg()) || f.ignored[f.lineOf(field.Pos())] || slices.ContainsFunc(v.With, isSetting) || f.isSet(v, field) {
			continue
		}
		elem, pointer := gotype.Deref(field.Type())
		maker := f.makerOf(elem)
		isState := slices.ContainsFunc(f.plan.State, func(s *plan.State) bool { return types.Identical(s.Type, elem) })
		_, isPool := gotype.Args(elem, gotype.Loop, "Pool")
		switch {
		case isPool && len(f.uses[field.Origin()]) > 0:
			f.unbuilt(v, field, nil, "has a field "+field.Name()+" of type %s, which nothing sets; a Pool comes as a constructor's parameter")
		case gotype.Is(elem, gotype.Loop, "Binder") && len(f.uses[field.Origin()]) > 0:
			f.unbuilt(v, field, nil, "has a field "+field.Name()+" of type %s, which nothing sets; a Binder comes as a constructor's parameter")
		case field.Embedded() && f.onlyNamesService(v, field):
		case field.Embedded() && (pointer || types.IsInterface(elem)):
			f.unbuilt(v, field, maker, "embeds %s, which would be nil")
		case field.Embedded() && maker != nil && v.Constructor == nil && f.needs(v, elem, maker):
			f.unbuilt(v, field, maker, "embeds %s, whose constructor would not be called")
		case field.Embedded():
			f.checkParts(v, elem)
		case pointer && (maker != nil || isState) && v.Constructor == nil && len(f.uses[field.Origin()]) > 0:
			f.unbuilt(v, field, maker, "has a field "+field.Name()+" of type %s, which would be nil")
		}
	}
}

// isSet reports whether any code may give v's field a value. Without a constructor,
// only code that is handed v can.
func (f *flow) isSet(v plan.Built, field *types.Var) bool {
	if v.Constructor != nil {
		return len(f.sources[field.Origin()]) > 0
	}
	return slices.ContainsFunc(f.sources[field.Origin()], func(s source) bool {
		if s.left == nil { // in a literal
			return f.overwrites(v.Type)
		}
		return s.into == "" && !f.isMadeHere(s.info, s.left)
	})
}

// needs reports whether a t in v may lack something if its maker is not called.
func (f *flow) needs(v plan.Built, t types.Type, maker *types.Func) bool {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || !f.isOwn(maker.Pkg()) {
		return true
	}
	onOpen := f.functions[f.method(v.Type, "OnOpen")]
	return slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		if len(f.sources[field.Origin()]) > 0 {
			return !f.assigns(onOpen, field, maxCalls)
		}
		return is[*types.Struct](field.Type()) && f.isOwn(field.Pkg()) && f.needs(v, field.Type(), maker)
	})
}

// assigns reports whether a function, which may be nil, or one that it calls gives field a value.
func (f *flow) assigns(in *function, field *types.Var, depth int) bool {
	if in == nil || depth == 0 {
		return false
	}
	isHere := func(s source) bool { return s.Expr != nil && s.left != nil && s.into == "" && within(s.left, in.body) }
	return slices.ContainsFunc(f.sources[field.Origin()], isHere) ||
		f.anyCall(in.info, in.body, func(_ *types.Func, callee *function) bool { return f.assigns(callee, field, depth-1) })
}

// overwrites reports whether a method of t assigns to the whole of its receiver.
func (f *flow) overwrites(t *types.Named) bool {
	for method := range t.Origin().Methods() {
		for _, u := range f.uses[method.Signature().Recv()] {
			star, _ := u.Parent().Node().(*ast.StarExpr)
			if assignment, ok := u.Parent().Parent().Node().(*ast.AssignStmt); ok && star != nil && slices.Contains(assignment.Lhs, ast.Expr(star)) {
				return true
			}
		}
	}
	return false
}

// isMadeHere reports whether e is a part of a value that its own function has made.
func (f *flow) isMadeHere(info *types.Info, e ast.Expr) bool {
	switch e := f.unalias(info, e).(type) {
	case *ast.SelectorExpr:
		return f.isMadeHere(info, e.X)
	case *ast.UnaryExpr:
		return f.isMadeHere(info, e.X)
	case *ast.CallExpr:
		return info.Types[e.Fun].IsBuiltin()
	case *ast.CompositeLit:
		return true
	}
	return false
}

// makerOf returns the constructor of a type of the user's or of a built-in, or nil.
// A library's, such as bytes.NewBuffer, is often not needed.
func (c *checker) makerOf(t types.Type) *types.Func {
	named, ok := t.(interface{ Obj() *types.TypeName })
	if !ok {
		return nil
	}
	for _, name := range plan.NamesOf(named.Obj()) {
		if maker := plan.ConstructorOf(name); maker != nil && (c.isOwn(maker.Pkg()) || builtin.Declares(maker)) {
			return maker
		}
	}
	return nil
}

func (f *flow) unbuilt(v plan.Built, field *types.Var, maker *types.Func, format string) {
	name := v.Name()
	d := &diag.Diagnostic{Pos: f.Position(field.Pos()), Message: name.Pkg().Name() + "." + name.Name() + " " + fmt.Sprintf(format, gotype.String(field.Type()))}
	d.Notef(v.Pos, "the server builds %s for this", name.Name())
	fix := "add a New" + gotype.Exported(name.Name()) + " that sets " + field.Name()
	if v.Constructor != nil {
		fix = "set " + field.Name() + " in " + v.Constructor.Func.Name()
	}
	if elem, pointer := gotype.Deref(field.Type()); pointer && f.isService(v) && strings.HasPrefix(field.Name(), "Unimplemented") {
		fix = "embed " + gotype.String(elem) + " by value"
	}
	if maker != nil {
		d.Notef(f.Position(maker.Pos()), "%s is not called for a field", maker.Name())
	}
	f.fail(d.Hintf("%s; or if it is meant to stay so, end the line with //%s", fix, directive))
}
