package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
)

// flags has the boolean parameters and fields whose values are known.
type flags map[types.Object]bool

// settledFlags returns the fields that only the spec sets, or nothing does, and
// that are the same in each value that it builds.
func (f *flow) settledFlags() flags {
	settled, varying := flags{}, map[types.Object]bool{}
	for _, v := range f.plan.Built {
		fields, ok := v.Type.Underlying().(*types.Struct)
		for i := 0; ok && i < fields.NumFields(); i++ {
			field, on := fields.Field(i).Origin(), false
			if !isBool(field.Type()) {
				continue
			}
			for _, s := range v.With {
				on = on || s.Field == field.Name() && constant.BoolVal(s.Value.Constant)
				varying[field] = varying[field] || s.Field == field.Name() && s.Value.Variable != nil
			}
			other, seen := settled[field]
			// What makes a value may set an exported field where that cannot be seen.
			hidden := !f.isOwn(field.Pkg()) || v.Constructor != nil && field.Exported() && !on
			varying[field] = varying[field] || seen && other != on || hidden || len(f.sources[field]) > 0
			settled[field] = on
		}
	}
	maps.DeleteFunc(settled, func(field types.Object, _ bool) bool { return varying[field] })
	return settled
}

// flag returns the value of a condition, if that is known.
func (f *frame) flag(e ast.Expr) (on, known bool) {
	e = ast.Unparen(f.unalias(f.info, e))
	if v := f.info.Types[e].Value; v != nil && v.Kind() == constant.Bool {
		return constant.BoolVal(v), true
	}
	if not, ok := e.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		on, known = f.flag(not.X)
		return !on, known
	}
	v := variable(f.info, e)
	on, known = f.given[v]
	if known {
		return on, true
	}
	on, known = f.settled[v]
	return on, known
}

// flagsFor returns what a call is known to give the parameters that stay the same.
func (f *frame) flagsFor(call *ast.CallExpr, callee *function) flags {
	given, params := flags{}, callee.signature.Params()
	for i, arg := range call.Args[:min(len(call.Args), params.Len())] {
		if on, known := f.flag(arg); known && isBool(params.At(i).Type()) && len(f.sources[params.At(i)]) == 0 {
			given[params.At(i)] = on
		}
	}
	return given
}

func isBool(t types.Type) bool {
	basic, ok := under(t).(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}
