package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// A copyFunction is a Copy that takes more than one expression, and its name.
type copyFunction struct {
	*plan.Copy
	name string
}

// copyFunc is a function value that carries out c.
func (f *file) copyFunc(c *plan.Copy) jen.Code {
	if f.inlineCopy(c, f.v("v")) == nil {
		return jen.Id(f.copyName(c))
	}
	return jen.Func().Params(f.v("v").Add(f.typ(c.Type))).Add(f.typ(c.Type)).Block(jen.Return(f.copyOf(c, f.v("v"))))
}

// copyOf is a copy of the variable v.
func (f *file) copyOf(c *plan.Copy, v jen.Code) jen.Code {
	if inline := f.inlineCopy(c, v); inline != nil {
		return inline
	}
	return jen.Id(f.copyName(c)).Call(v)
}

// inlineCopy is copyOf, or nil if that takes a function.
func (f *file) inlineCopy(c *plan.Copy, v jen.Code) *jen.Statement {
	switch c.Type.Underlying().(type) {
	case *types.Pointer, *types.Interface: // which may be nil
		return nil
	case *types.Slice, *types.Map:
		if !c.ByMethod && c.Elem == nil {
			return f.shallowCopy(c.Type, v)
		}
	}
	if c.ByMethod {
		return jen.Add(v).Dot("Clone").Call()
	}
	return nil
}

// shallowCopy copies a slice or a map.
func (f *file) shallowCopy(t types.Type, v jen.Code) *jen.Statement {
	if _, isMap := t.Underlying().(*types.Map); isMap {
		return f.qual("maps", "Clone").Call(v)
	}
	return f.qual("slices", "Clone").Call(v)
}

// copyName returns the name of c's function, which copyFunctions then writes.
func (f *file) copyName(c *plan.Copy) string {
	if i := slices.IndexFunc(f.copies, func(other copyFunction) bool { return types.Identical(other.Type, c.Type) }); i >= 0 {
		return f.copies[i].name
	}
	name := f.global.Claim("clone" + typeWord(c.Type))
	f.copies = append(f.copies, copyFunction{c, name})
	return name
}

// typeWord describes t as a part of an identifier.
func typeWord(t types.Type) string {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		return gotype.Exported(t.Obj().Name())
	case *types.Basic:
		return gotype.Exported(t.Name())
	case *types.Pointer:
		return typeWord(t.Elem()) + "Pointer"
	case *types.Slice:
		return typeWord(t.Elem()) + "Slice"
	case *types.Array:
		return typeWord(t.Elem()) + "Array"
	case *types.Map:
		return typeWord(t.Elem()) + "Map"
	}
	return "Value"
}

func (f *file) copyFunctions() {
	for i := 0; i < len(f.copies); i++ { // writing one may ask for more
		c := f.copies[i]
		f.declare(c.name+" returns a copy that shares no memory with v.",
			jen.Func().Id(c.name).Params(f.v("v").Add(f.typ(c.Type))).Add(f.typ(c.Type)).Block(f.copyBody(c.Copy)...))
	}
}

func (f *file) copyBody(c *plan.Copy) []jen.Code {
	v, i, elem := f.v("v"), f.v("i"), f.v("elem")
	keepNil := jen.If(jen.Add(v).Op("==").Nil()).Block(jen.Return(jen.Nil()))
	replace := func(part *plan.Copy, variable jen.Code) jen.Code {
		if part == nil {
			return jen.Null()
		}
		return jen.Add(variable).Op("=").Add(f.copyOf(part, variable))
	}
	eachElem := func() jen.Code {
		return jen.For(jen.Add(i).Op(":=").Range().Add(v)).Block(replace(c.Elem, jen.Add(v).Index(i)))
	}
	if c.ByMethod {
		return []jen.Code{keepNil, jen.Return(jen.Add(v).Dot("Clone").Call())}
	}
	switch c.Type.Underlying().(type) {
	case *types.Pointer:
		return []jen.Code{keepNil, jen.Add(elem).Op(":=").Op("*").Add(v), replace(c.Elem, elem), jen.Return(jen.Op("&").Add(elem))}
	case *types.Array:
		return []jen.Code{eachElem(), jen.Return(v)}
	case *types.Slice:
		return []jen.Code{jen.Add(v).Op("=").Add(f.shallowCopy(c.Type, v)), eachElem(), jen.Return(v)}
	case *types.Map:
		return []jen.Code{
			f.v("out").Op(":=").Add(f.shallowCopy(c.Type, v)),
			jen.For(jen.List(f.v("key"), elem).Op(":=").Range().Add(v)).Block(f.v("out").Index(f.v("key")).Op("=").Add(f.copyOf(c.Elem, elem))),
			jen.Return(f.v("out")),
		}
	}
	var body []jen.Code
	for _, field := range c.Fields {
		body = append(body, replace(field.Copy, jen.Add(v).Dot(field.Name)))
	}
	return append(body, jen.Return(v))
}
