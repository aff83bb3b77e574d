package templates

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
)

// answer is the typed.Answer for the variable result.
func (f *file) answer(r *httpplan.Result) *jen.Statement {
	result, answer := f.v("result"), f.v("a").Add(f.typedGen("Answer"))
	body := func(g *jen.Group) { f.fillAnswer(g, r) }
	if !f.plan.Output.CanName(r.Type) {
		return jen.Func().Params().Params(answer).BlockFunc(body).Call()
	}
	return typedFunction(f, f.typed.answers, r, "answer", r.Type, func(name string) {
		f.declare("", jen.Func().Id(name).Params(jen.Add(result, f.typ(r.Type))).Params(answer).BlockFunc(body))
	}).Call(result)
}

func (f *file) fillAnswer(g *jen.Group, r *httpplan.Result) {
	result, a := f.v("result"), f.v("a")
	_, pointer := gotype.Deref(r.Type)
	switch {
	case !r.HasStatus:
	case pointer || types.IsInterface(r.Type):
		g.Add(a).Dot("SetStatus").Call(f.typedGen("Status").Call(result))
	default:
		g.Add(a).Dot("SetStatus").Call(jen.Add(result).Dot("HTTPStatus").Call())
	}
	var header []jen.Code
	for _, p := range r.Headers {
		field, _ := place{code: result}.field(p.Selector)
		header = append(header, f.addHeader(p, field))
	}
	if pointer && header != nil {
		header = []jen.Code{jen.If(jen.Add(result).Op("!=").Nil()).Block(header...)}
	}
	g.Add(statements(header))
	if r.JSON != nil {
		g.Add(a).Dot("JSON").Op("=").Add(f.jsonGen("NewWriter")).Call()
		g.Add(f.writeJSON(r.JSON, jen.Add(a).Dot("JSON"), result))
	} else if f.plan.Output.CanName(r.Type) {
		f.watch(r.Type)
	}
	g.Return(a)
}

func (f *file) addHeader(p *httpplan.Param, field place) jen.Code {
	switch i := f.v("i"); {
	case p.Optional:
		return jen.If(field.value().Op("!=").Nil()).Block(f.addValue(p, field.pointee()))
	case p.Repeated:
		return jen.For(jen.Add(i).Op(":=").Range().Add(field.value())).Block(f.addValue(p, field.index(i)))
	}
	return f.addValue(p, field)
}

func (f *file) addValue(p *httpplan.Param, v place) jen.Code {
	add := func(method string, value jen.Code) jen.Code { return f.v("a").Dot(method).Call(jen.Lit(p.Name), value) }
	as := func(kind types.BasicKind) jen.Code {
		if types.Identical(p.Elem, types.Typ[kind]) {
			return v.value()
		}
		return f.typ(types.Typ[kind]).Call(v.value())
	}
	format := func(function string, args ...jen.Code) jen.Code {
		return add("Add", f.qual("strconv", function).Call(args...))
	}
	switch p.Format {
	case httpplan.Text:
		return add("AddText", v.address())
	case httpplan.Stringer:
		return add("Add", jen.Add(v.code).Dot("String").Call())
	case httpplan.Time:
		return add("AddTime", v.value())
	case httpplan.Duration:
		return add("AddDuration", v.value())
	case httpplan.Bool:
		return format("FormatBool", as(types.Bool))
	case httpplan.Int:
		return format("FormatInt", as(types.Int64), jen.Lit(10))
	case httpplan.Uint:
		return format("FormatUint", as(types.Uint64), jen.Lit(10))
	case httpplan.Float:
		bits := 64
		if types.Identical(p.Elem.Underlying(), types.Typ[types.Float32]) {
			bits = 32
		}
		return format("FormatFloat", as(types.Float64), jen.LitRune('f'), jen.Lit(-1), jen.Lit(bits))
	}
	return add("Add", as(types.String))
}
