package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/jsonplan"
)

// inputReader returns the function that makes an input of a request.
func (f *file) inputReader(input *httpplan.Input) *jen.Statement {
	return typedFunction(f, f.typed.readers, input, "read", input.Type, func(name string) {
		results := []jen.Code{f.v("in").Add(f.typ(input.Type)), f.v("_").Error()}
		f.declare("", jen.Func().Id(name).Params(f.v("r").Add(f.http1("Request"))).Params(results...).BlockFunc(func(g *jen.Group) {
			f.readInput(g, input)
		}))
	})
}

func (f *file) readInput(g *jen.Group, input *httpplan.Input) {
	in, err, bad, body := f.v("in"), f.v("err"), f.v("bad"), f.v("body")
	failed := jen.If(jen.Add(err).Op("!=").Nil()).Block(jen.Return(in, err))
	root := place{code: in}
	if !input.HasJSON {
		f.watch(input.Type)
	}
	if input.OptionalJSON && input.Params != nil {
		g.Add(f.typedGen("New").Call(root.address()))
		root.pointer = true
	}
	if input.HasJSON {
		g.List(body, err).Op(":=").Add(f.typedGen("Body")).Call(f.v("r"), jen.Lit(input.OptionalJSON))
		g.Add(failed)
		g.Add(f.readJSON(input.JSON, jen.Op("&").Add(body), root.operand(), f.absences(input)))
		g.If(jen.Add(err).Op(":=").Add(body).Dot("End").Call(), jen.Add(err).Op("!=").Nil()).
			Block(jen.Return(in, f.typedGen("BadJSON").Call(err)))
	}
	if input.Has(httpplan.Form) {
		g.List(f.v("form"), err).Op(":=").Add(f.v("r")).Dot("Form").Call()
		g.Add(failed)
	}
	if !input.Checked() {
		g.Return(in, jen.Nil())
		return
	}
	g.Var().Add(bad, f.typedGen("Problems"))
	c := checker{file: f, checks: input.Checks, bad: jen.Op("&").Add(bad)}
	for _, param := range input.Params {
		field, _ := root.field(param.Selector)
		if input.JSON.Reads != jsonplan.ByKind || input.JSON.Delegated != "" {
			g.Add(f.typedGen("Clear").Call(field.address()))
		}
		g.Add(c.param(param, field))
	}
	if input.HasJSON && input.Checks.Ruled(input.JSON) {
		g.Add(bad).Dot("Missing").Call(jen.Add(body).Dot("Missing").Call())
	}
	if input.Params == nil {
		g.Add(statements(c.value(input.JSON, root)))
	} else { // so that Validate waits on the parameters too
		g.Add(statements(append(c.parts(input.JSON, root), c.validate(input.JSON, root, jen.Lit(0))...)))
	}
	g.Return(in, jen.Add(bad).Dot("Err").Call())
}

// absences tells the JSON's reader about required and default, if the input has any rule.
func (f *file) absences(input *httpplan.Input) jsonRules {
	if !input.Checks.Ruled(input.JSON) {
		return nil
	}
	return func(member *jsonplan.Field) jsonAbsence {
		rules := input.Checks.Rules(member)
		if rules.Default != nil {
			return jsonAbsence{Default: f.literal(*rules.Default)}
		}
		return jsonAbsence{Required: rules.Needed(member.Var.Type())}
	}
}

// param reads a parameter, and checks it.
func (c checker) param(p *httpplan.Param, field place) jen.Code {
	code := append([]jen.Code{c.readParam(p, field)}, c.rules(p.Name, p.Rules, p.Var.Type(), field)...)
	if !c.checks.Within(p.Type) {
		return statements(code)
	}
	mark := c.v("mark")
	return jen.Block(
		jen.Add(mark).Op(":=").Add(c.note("Mark")),
		statements(code),
		jen.If(c.note("Sound", mark)).Block(c.below(c.note("Enter", jen.Lit(p.Name)), p.Type, field)...),
	)
}

// readParam sets the field of a parameter, or notes that it cannot.
func (f *file) readParam(p *httpplan.Param, field place) jen.Code {
	text := f.v("text")
	var absent jen.Code
	switch {
	case p.Rules.Default != nil:
		absent = field.value().Op("=").Add(f.literal(*p.Rules.Default))
	case p.Rules.Needed(p.Var.Type()):
		absent = f.v("bad").Dot("Require").Call(jen.Lit(p.Name))
	}
	// An empty value is what a form sends for none. Only where both can be told apart is it a text.
	isText := p.Format == httpplan.String || p.Format == httpplan.Bytes
	given := jen.Len(text).Op(">").Lit(0)
	if p.Repeated {
		parse := f.parseParam(p, place{f.typedGen("Append").Call(field.address()), true})
		if !isText {
			parse = jen.If(given).Block(parse)
		}
		loop := jen.For(jen.Add(text).Op(":=").Range().Add(f.allValues(p))).Block(parse)
		if absent != nil {
			loop.Line().If(field.value().Op("==").Nil()).Block(absent)
		}
		return loop
	}
	if p.Optional {
		field = place{f.typedGen("New").Call(field.address()), true}
	}
	if p.Optional && isText {
		given = jen.Add(text).Op("!=").Nil()
	}
	read := jen.If(jen.Add(text).Op(":=").Add(f.firstValue(p)), given).Block(f.parseParam(p, field))
	if absent != nil {
		read.Else().Block(absent)
	}
	return read
}

var valueMethods = map[httpplan.Place]string{
	httpplan.Path: "PathValue", httpplan.Query: "Query", httpplan.Header: "Header", httpplan.Cookie: "Cookie",
}

func (f *file) firstValue(p *httpplan.Param) jen.Code {
	switch name := jen.Lit(p.Name); {
	case p.Place == httpplan.Form:
		return f.v("form").Dot("Value").Call(name)
	case p.Place == httpplan.Query && p.Format == httpplan.Bool:
		return f.typedGen("Flag").Call(f.v("r"), name)
	default:
		return f.v("r").Dot(valueMethods[p.Place]).Call(name)
	}
}

func (f *file) allValues(p *httpplan.Param) jen.Code {
	switch name := jen.Lit(p.Name); p.Place {
	case httpplan.Form:
		return f.v("form").Dot("Values").Call(name)
	case httpplan.Header:
		return f.typedGen("HeaderItems").Call(f.v("r"), name)
	case httpplan.Cookie:
		return f.typedGen("CookieValues").Call(f.v("r"), name)
	default:
		return f.v("r").Dot("QueryValues").Call(name)
	}
}

var parsers = map[httpplan.Format]string{
	httpplan.String: "String", httpplan.Bytes: "Raw", httpplan.Bool: "Bool", httpplan.Int: "Int", httpplan.Uint: "Uint",
	httpplan.Float: "Float", httpplan.Duration: "Duration", httpplan.Time: "Time",
}

// parseParam reads one value, in text, into v.
func (f *file) parseParam(p *httpplan.Param, v place) *jen.Statement {
	bad, name, text, parser := f.v("bad"), jen.Lit(p.Name), f.v("text"), parsers[p.Format]
	switch {
	case p.Format == httpplan.Text: // a copy, since the method may keep what it is given
		return jen.Add(bad).Dot("Parsed").Call(name, jen.Add(v.code).Dot("UnmarshalText").Call(f.qual("bytes", "Clone").Call(text)))
	case p.Format == httpplan.Time && p.Place == httpplan.Header:
		parser = "Date"
	case p.Format == httpplan.String && (p.Place == httpplan.Header || p.Place == httpplan.Cookie):
		parser = "Raw"
	}
	return f.typedGen(parser).Call(jen.Op("&").Add(bad), name, text, v.address())
}
