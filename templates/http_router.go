package templates

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/httpplan"
)

func (p *pipeline) writeRouter() {
	mux := p.HTTP.Mux
	var routes, methods []jen.Code
	for i, pattern := range mux.Patterns {
		elements := []jen.Code{set("Pattern", jen.Lit(pattern.Text)), setIf(pattern.Subtree > 0, "Subtree", jen.Lit(pattern.Subtree))}
		if p.HTTP.Calls[i].Typed() {
			elements = append(elements, set("Refuse", p.refuseInJSON()))
		}
		routes = append(routes, jen.Values(elements...))
	}
	for _, m := range mux.Methods {
		methods = append(methods, jen.Lit(m))
	}
	refuse := jen.Code(jen.Null())
	if p.HTTP.Default.Typed() {
		refuse = set("Refuse", p.refuseInJSON())
	}
	p.declare("", jen.Var().Id(p.router).Op("=").Add(p.httpGen("Router")).Add(lines(
		set("Module", jen.Lit(p.plan.Output.Module)),
		set("Routes", jen.Index().Add(p.httpGen("Route")).Add(lines(routes...))),
		setIf(len(methods) > 0, "Methods", jen.Index().String().Values(methods...)),
		setIf(slices.ContainsFunc(mux.Trees, func(t *httpplan.Tree) bool { return t.Host != "" }), "ByHost", jen.True()),
		set("Match", jen.Id(p.matcher)),
		refuse,
	)))

	params := []jen.Code{p.v("host").Index().Byte(), p.v("method").String(), p.v("path").Index().Byte()}
	p.declare(p.matcher+" returns the number of the most specific route in "+p.router+", from 1, or 0.",
		jen.Func().Id(p.matcher).Params(params...).Int().BlockFunc(func(g *jen.Group) {
			for _, t := range mux.Trees {
				g.If(p.applies(t)).Block(p.matchBelow(&t.Root)...)
			}
			g.Return(jen.Lit(0))
		}))
}

func (f *file) refuseInJSON() jen.Code { return f.httpGen("Refusal").Call(f.httpJSON("Refuse")) }

// applies is the condition for trying a tree.
func (p *pipeline) applies(t *httpplan.Tree) jen.Code {
	is := func(method string) *jen.Statement { return p.v("method").Op("==").Lit(method) }
	method := is(t.Method)
	if t.Method == "GET" {
		method.Op("||").Add(is("HEAD"))
	}
	switch host := func() *jen.Statement { return jen.String().Call(p.v("host")).Op("==").Lit(t.Host) }; {
	case t.Host == "" && t.Method == "":
		return jen.Len(p.v("path")).Op(">").Lit(0)
	case t.Host == "":
		return method
	case t.Method == "":
		return host()
	default:
		return host().Op("&&").Parens(method)
	}
}

// match returns the route if the rest of the path is under n, and otherwise falls
// out of its block, so that what is less specific gets its turn.
func (p *pipeline) match(n *httpplan.Node) []jen.Code {
	length := jen.Len(p.v("path"))
	if n.Route == 0 {
		return []jen.Code{jen.If(length.Op(">").Lit(0)).Block(p.matchBelow(n)...)}
	}
	return append([]jen.Code{jen.If(length.Op("==").Lit(0)).Block(jen.Return(jen.Lit(n.Route)))}, p.matchBelow(n)...)
}

// matchBelow is match for a path that has another segment.
func (p *pipeline) matchBelow(n *httpplan.Node) (code []jen.Code) {
	segment := jen.String().Call(p.v("segment"))
	if len(n.Literals) > 0 || n.Wildcard != nil {
		code = append(code, jen.List(p.v("segment"), p.v("path")).Op(":=").Add(p.httpGen("Segment")).Call(p.v("path")))
	}
	if len(n.Literals) > 0 {
		code = append(code, jen.Switch(segment).BlockFunc(func(g *jen.Group) {
			for _, text := range slices.Sorted(maps.Keys(n.Literals)) {
				g.Case(jen.Lit(text)).Block(p.match(n.Literals[text])...)
			}
		}))
	}
	if n.Wildcard != nil {
		code = append(code, jen.If(jen.Add(segment).Op("!=").Lit("/")).Block(p.match(n.Wildcard)...))
	}
	if n.Rest > 0 {
		code = append(code, jen.Return(jen.Lit(n.Rest)))
	}
	return code
}
