package gotype

import "go/types"

// Named returns the defined type that t is or points to, or nil.
func Named(t types.Type) *types.Named {
	elem, _ := Deref(t)
	named, _ := types.Unalias(elem).(*types.Named)
	return named
}

// Method returns an exported method of t or *t, which may be promoted, or nil.
func Method(t types.Type, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	f, _ := obj.(*types.Func)
	return f
}

// Embedded lists the types whose methods t would have by promotion.
func Embedded(t types.Type) []*types.TypeName { return embedded(t, map[*types.Named]bool{}) }

func embedded(t types.Type, seen map[*types.Named]bool) (all []*types.TypeName) {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for field := range fields.Fields() {
		named := Named(field.Type())
		if field.Embedded() && named != nil && named.Obj().Pkg() != nil && !seen[named.Origin()] {
			seen[named.Origin()] = true
			all = append(all, named.Obj())
			all = append(all, embedded(named, seen)...)
		}
	}
	return all
}

// PathTo returns the fields that lead from a value of type outer to the inner that it is
// or carries. One is carried in an exported field with its type's name, as by embedding.
func PathTo(outer, inner types.Type) (fields []string, ok bool) {
	if named := Named(inner); named != nil {
		return PathByName(outer, named.Obj().Name(), func(t types.Type) bool { return types.Identical(t, inner) })
	}
	return nil, types.Identical(outer, inner)
}

// PathByName is [PathTo] for a type that need not be loaded.
func PathByName(outer types.Type, name string, wanted func(types.Type) bool) (fields []string, ok bool) {
	for seen := map[*types.Var]bool{}; !wanted(outer); {
		obj, _, _ := types.LookupFieldOrMethod(outer, true, nil, name)
		field, isField := obj.(*types.Var)
		if !isField || seen[field.Origin()] {
			return nil, false
		}
		seen[field.Origin()], outer, fields = true, field.Type(), append(fields, name)
	}
	return fields, true
}

// A Field is one of a struct, with its tag.
type Field struct {
	*types.Var
	Tag string
}

// Fields lists the exported fields of t, and those promoted from embedded structs.
// One behind an embedded pointer is left out, since that may be nil.
func Fields(t types.Type) (fields []Field) {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for i := range s.NumFields() {
		f := s.Field(i)
		if f.Exported() {
			fields = append(fields, Field{f, s.Tag(i)})
		}
		if !f.Embedded() {
			continue
		}
		for _, inner := range Fields(f.Type()) {
			if obj, _, _ := types.LookupFieldOrMethod(t, true, nil, inner.Name()); obj == inner.Var {
				fields = append(fields, inner)
			}
		}
	}
	return fields
}
