package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/protoplan"
)

func goType(v *protoplan.Value) *jen.Statement {
	switch v.Kind {
	case protoplan.KindNumber:
		return jen.Id(numberType(v.Number))
	case protoplan.KindList:
		return jen.Index().Add(goType(v.Item))
	case protoplan.KindStruct:
		return jen.Id(v.Struct.Name)
	case protoplan.KindUnion:
		return jen.Id(v.Union.Name)
	case protoplan.KindOwn:
		return jen.Qual(v.Own.Path, v.Own.Ref.Name)
	}
	if v.String {
		return jen.String()
	}
	return jen.Index().Byte()
}

// cloned is a copy of src that shares no memory with it.
func cloned(v *protoplan.Value, src jen.Code) jen.Code {
	switch {
	case v.Kind == protoplan.KindBytes:
		return jen.Qual("bytes", "Clone").Call(src)
	case v.Kind == protoplan.KindOwn:
		return wiregen("CloneOwn").Call(src)
	case v.Kind != protoplan.KindList:
		return code("$.Clone()", src)
	case !v.Item.Borrows:
		return jen.Qual("slices", "Clone").Call(src)
	case v.Item.Kind == protoplan.KindBytes:
		return wiregen("CloneEach").Call(src, jen.Qual("bytes", "Clone"))
	case v.Item.Kind == protoplan.KindStruct:
		return wiregen("CloneEach").Call(src, goType(v.Item).Dot("Clone"))
	}
	item := goType(v.Item)
	return wiregen("CloneEach").Call(src, code("func(m $) $ { return $ }", item, item, cloned(v.Item, jen.Id("m"))))
}

func (f *file) structType(s *protoplan.Struct) {
	data := slices.DeleteFunc(slices.Clone(s.Fields), func(field *protoplan.Field) bool { return field.Role != protoplan.Data })
	unions := slices.DeleteFunc(slices.Clone(data), func(field *protoplan.Field) bool { return field.Kind != protoplan.KindUnion })
	f.declare(f.structDoc(s), jen.Type().Id(s.Name).StructFunc(func(g *jen.Group) {
		for _, field := range data {
			line := g.Add(gofile.Comments(prose(field.Doc))).Id(field.GoName).Add(goType(field.Value))
			if len(unions) == 1 && unions[0] == field {
				line.Tag(map[string]string{"loopgen": "route"})
			} else if bounds := idBounds(field); s.Root && bounds != "" {
				line.Tag(map[string]string{"loopgen": bounds})
			}
			if remark := remarkOn(field, s); remark != "" {
				line.Comment("// " + prose(remark))
			}
		}
	}))
	f.commonMethods(s.Name, func(g *jen.Group) {
		for _, field := range data {
			if member := jen.Id("m").Dot(field.GoName); field.Borrows {
				g.Add(code("$ = $", member, cloned(field.Value, member)))
			}
		}
	})
	for _, one := range s.Cases {
		u := one.Union.Name
		f.declare(fmt.Sprintf("%s returns m as %s.", u, protoplan.A(u)), code(fmt.Sprintf("func (m %s) %s() %[2]s", s.Name, u)).Block(
			code("return ${Case: $, $: $}", jen.Id(u), jen.Id(one.Const()), jen.Id(s.Name), jen.Op(map[bool]string{false: "m", true: "&m"}[one.ByPointer]))))
	}
	for _, field := range unions {
		f.unionType(s, field)
	}
}

// idBounds returns the rules by which a pool knows that not every id from 1 up fits an integer.
func idBounds(field *protoplan.Field) string {
	n := field.Number
	if field.Kind != protoplan.KindNumber || n.Bool || n.Encoding == protoplan.Float || len(field.Unions) > 0 {
		return ""
	}
	var rules []string
	if n.Min.Sign() > 0 && n.Min.BitLen() > 1 {
		rules = append(rules, "min="+n.Min.String())
	}
	if _, high := n.GoRange(); n.Max.Cmp(high) < 0 {
		rules = append(rules, "max="+n.Max.String())
	}
	return strings.Join(rules, ",")
}

func (f *file) structDoc(s *protoplan.Struct) string {
	var is []string
	if slices.ContainsFunc(f.Phases, func(p protoplan.Phase) bool { return p.Request == s }) {
		is = append(is, "a message from a client")
	}
	if slices.ContainsFunc(f.Phases, func(p protoplan.Phase) bool { return p.Reply == s }) {
		is = append(is, "a message from a server")
	}
	if len(is) == 2 {
		is = []string{"a message in either direction"}
	}
	for _, one := range s.Cases {
		is = append(is, "a case of "+one.Union.Name)
	}
	doc := cmp.Or(prose(s.Doc), fmt.Sprintf("%s is %s.", s.Name, cmp.Or(strings.Join(is, ", and "), "a part of a message")))
	if s.Borrows {
		doc += " One that was read is valid only until the next is: to keep it, call Clone."
	}
	return doc
}

// remarkOn says what a field's Go type does not.
func remarkOn(field *protoplan.Field, s *protoplan.Struct) string {
	words := field.Describe(s)
	if n := field.Number; n != nil && (n.Bool || n.Bits == n.GoBits() && n.Encoding != protoplan.BCD) {
		words = strings.TrimPrefix(strings.TrimPrefix(words, n.Name), ", ")
	} else if field.Kind == protoplan.KindStruct {
		words = strings.TrimPrefix(strings.TrimPrefix(words, field.Struct.Name), ", ")
	}
	var filled string
	switch {
	case field.Sizes != nil:
		filled = "writing fills it in, unless the size fits the width that it selects"
	case len(field.Unions) == 0:
		return words
	case slices.ContainsFunc(field.Unions[0].Union.Cases, func(c *protoplan.Case) bool { return c.Only() == nil }):
		filled = "writing fills it in from " + field.Unions[0].GoName + ", if that case has only one"
	default:
		filled = "writing fills it in from " + field.Unions[0].GoName
	}
	return strings.TrimPrefix(words+"; "+filled, "; ")
}

func (f *file) commonMethods(name string, clone func(*jen.Group)) {
	f.declare("Clone returns a copy that shares no memory with m.", code(fmt.Sprintf("func (m %s) Clone() %[1]s", name)).BlockFunc(func(g *jen.Group) {
		clone(g)
		g.Return(jen.Id("m"))
	}))
	f.declare("String returns m on one line, for logs and tests.", code("func (m "+name+") String() string { return $(m) }", wiregen("Show")))
}

func caseType(one *protoplan.Case) string {
	switch {
	case one.Struct == nil:
		return "[]byte"
	case one.ByPointer:
		return "*" + one.Name
	}
	return one.Name
}

func (f *file) unionType(s *protoplan.Struct, field *protoplan.Field) {
	u := field.Union
	tagType := u.Name + "Case"
	doc := fmt.Sprintf("%s is the %s of %s. Only the field that Case names has a value. To make one, call the method %[1]s of that value.", u.Name, field.Name, protoplan.A(s.Name))
	f.declare(doc, jen.Type().Id(u.Name).StructFunc(func(g *jen.Group) {
		g.Id("Case").Id(tagType).Tag(map[string]string{"loopgen": "case"})
		for i, one := range u.Cases {
			line := g.Null()
			if i == 0 {
				line.Line()
			}
			line.Id(one.Name).Op(caseType(one))
		}
	}))
	f.commonMethods(u.Name, func(g *jen.Group) {
		var cases []jen.Code
		for _, one := range u.Cases {
			if member := jen.Id("m").Dot(one.Name); one.Struct == nil {
				cases = append(cases, jen.Case(jen.Id(one.Const())).Block(code("$ = $($)", member, jen.Qual("bytes", "Clone"), member)))
			} else if one.ByPointer {
				cases = append(cases, jen.Case(jen.Id(one.Const())).Block(jen.If(code("$ != nil", member)).Block(code("$ = new($.Clone())", member, member))))
			} else if one.Struct.Borrows {
				cases = append(cases, jen.Case(jen.Id(one.Const())).Block(code("$ = $.Clone()", member, member)))
			}
		}
		if cases != nil {
			g.Switch(code("m.Case")).Block(cases...)
		}
	})
	f.declare(fmt.Sprintf("%s says which of its fields %s has.", tagType, protoplan.A(u.Name)), jen.Type().Id(tagType).Id(unsigned(max(8, len(fmt.Sprintf("%b", len(u.Cases)))))))
	var names []protoplan.EnumValue
	f.declare(fmt.Sprintf("The cases of %s, each with its %s.", protoplan.A(u.Name), field.Tag.Name), jen.Const().DefsFunc(func(g *jen.Group) {
		for i, one := range u.Cases {
			line := g.Id(one.Const())
			if i == 0 {
				line.Id(tagType).Op("= iota + 1")
			}
			line.Comment("// " + one.Describe(field.Tag.Number))
			names = append(names, protoplan.EnumValue{Name: one.Name, Const: one.Const()})
		}
	}))
	f.namesMethod(tagType, names)
}

func (f *file) enumType(e *protoplan.Enum) {
	f.declare(cmp.Or(prose(e.Doc), fmt.Sprintf("%s is %s on the wire.", e.Name, protoplan.A(e.Number.Name))), jen.Type().Id(e.Name).Id(e.Number.GoType()))
	if len(e.Values) == 0 {
		return
	}
	var distinct []protoplan.EnumValue
	var constants []jen.Code
	f.declare(fmt.Sprintf("The values of %s.", e.Name), jen.Const().DefsFunc(func(g *jen.Group) {
		for _, v := range e.Values {
			g.Id(v.Const).Id(e.Name).Op("=").Op(e.Number.Literal(v.Value))
			if e.Named(v.Value).Const == v.Const {
				distinct, constants = append(distinct, v), append(constants, jen.Id(v.Const))
			}
		}
	}))
	f.namesMethod(e.Name, distinct)
	if e.Strict {
		f.declare("", code("func (m "+e.Name+") known() bool").Block(
			jen.Switch(jen.Id("m")).Block(jen.Case(constants...).Block(jen.Return(jen.True()))), jen.Return(jen.False())))
	}
}

func (f *file) namesMethod(typeName string, values []protoplan.EnumValue) {
	f.declare("String returns the name of m, or else its number.", code("func (m "+typeName+") String() string").Block(
		jen.Switch(jen.Id("m")).BlockFunc(func(g *jen.Group) {
			for _, v := range values {
				g.Case(jen.Id(v.Const)).Block(jen.Return(jen.Lit(v.Name)))
			}
		}),
		jen.Return(jen.Qual("fmt", "Sprintf").Call(jen.Lit(typeName+"(%d)"), jen.Id("m")))))
}
