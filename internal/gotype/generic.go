package gotype

import (
	"go/types"
	"slices"
)

// Unify binds the type parameters in pattern to the parts of t in their places.
// It matches them by index, since each method has its own. A conflict is left
// for the caller to find.
func Unify(pattern, t types.Type, args []types.Type) {
	switch pattern := types.Unalias(pattern).(type) {
	case *types.TypeParam:
		if i := pattern.Index(); i < len(args) && args[i] == nil {
			args[pattern.Index()] = t
		}
	case *types.Named:
		if t, ok := types.Unalias(t).(*types.Named); ok && t.Origin() == pattern.Origin() {
			for i := range min(pattern.TypeArgs().Len(), t.TypeArgs().Len()) {
				Unify(pattern.TypeArgs().At(i), t.TypeArgs().At(i), args)
			}
		}
	case *types.Map:
		if t, ok := t.Underlying().(*types.Map); ok {
			Unify(pattern.Key(), t.Key(), args)
			Unify(pattern.Elem(), t.Elem(), args)
		}
	case interface{ Elem() types.Type }:
		if t, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
			Unify(pattern.Elem(), t.Elem(), args)
		}
	}
}

// HasParams reports whether t mentions any of the type parameters.
func HasParams(t types.Type, params *types.TypeParamList) bool {
	args := make([]types.Type, params.Len())
	Unify(t, t, args)
	return slices.ContainsFunc(args, func(arg types.Type) bool { return arg != nil })
}
