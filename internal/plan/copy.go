package plan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A Copy is how generated code copies a value, so that the two share no memory.
// Unless it has a method for that, the kind of Type says which fields apply. The
// Copy of a type that contains itself does so too.
type Copy struct {
	Type     types.Type
	ByMethod bool        // it has Clone
	Elem     *Copy       // of a slice, an array, a map or a pointer; nil if assigning them will do
	Fields   []FieldCopy // of a struct: those for which it will not
}

// A FieldCopy is the Copy of a field, which may be promoted.
type FieldCopy struct {
	Name string
	*Copy
}

// An obstacle is memory that generated code cannot copy.
type obstacle struct {
	field *types.Var // that leads to it; nil if it is the value itself
	why   string
}

// A copier plans the Copy of one type.
type copier struct {
	output   *Output
	planned  []*Copy
	obstacle *obstacle // the first; with one, the Copy is incomplete
}

// plan returns nil if assigning a t will do. The field is the nearest that leads to t.
func (c *copier) plan(t types.Type, field *types.Var) *Copy {
	byMethod := cloning(t) == CloneByMethod
	if !byMethod && !gotype.Shares(t) {
		return nil
	}
	if i := slices.IndexFunc(c.planned, func(p *Copy) bool { return types.Identical(p.Type, t) }); i >= 0 {
		return c.planned[i]
	}
	if _, hidden := c.output.spell(t); hidden != nil {
		c.refuse(field, "holds a type that the generated code cannot name")
		return nil
	}
	planned := &Copy{Type: t, ByMethod: byMethod}
	c.planned = append(c.planned, planned)
	if !byMethod {
		c.parts(planned, field)
	}
	return planned
}

func (c *copier) parts(planned *Copy, field *types.Var) {
	switch t := planned.Type.Underlying().(type) {
	case *types.Struct:
		c.fields(planned, t, field)
	case *types.Slice:
		planned.Elem = c.plan(t.Elem(), field)
	case *types.Array:
		planned.Elem = c.plan(t.Elem(), field)
	case *types.Pointer:
		planned.Elem = c.plan(t.Elem(), field)
	case *types.Map:
		if gotype.Shares(t.Key()) {
			c.refuse(field, "holds a map whose keys point to memory")
		}
		planned.Elem = c.plan(t.Elem(), field)
	default:
		c.refuse(field, "holds "+gotype.String(planned.Type)+", which could point anywhere")
	}
}

// fields adds those of s, which is the planned type or is embedded in it. Outer is
// the field that leads to that type, if any.
func (c *copier) fields(planned *Copy, s *types.Struct, outer *types.Var) {
	for f := range s.Fields() {
		if f.Name() == "_" || !gotype.Shares(f.Type()) {
			continue
		}
		selected, _, _ := types.LookupFieldOrMethod(planned.Type, true, f.Pkg(), f.Name())
		embedded, isStruct := f.Type().Underlying().(*types.Struct)
		switch {
		case selected == f && c.output.Sees(f):
			planned.Fields = append(planned.Fields, FieldCopy{f.Name(), c.plan(f.Type(), f)})
		case f.Embedded() && isStruct:
			c.fields(planned, embedded, outer)
		case outer != nil && outer.Pkg() != f.Pkg(): // the user's field says more than a library's
			c.refuse(outer, "holds "+gotype.String(planned.Type)+", whose fields are not all exported")
		case f.Exported():
			c.refuse(f, "is hidden by another of that name")
		default:
			c.refuse(f, "is not exported")
		}
	}
}

func (c *copier) refuse(field *types.Var, why string) {
	if c.obstacle == nil {
		c.obstacle = &obstacle{field, why}
	}
}
