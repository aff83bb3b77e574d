package templates

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/httpplan"
)

func (p *pipeline) writeRouter() {
	h, speaksJSON := p.HTTP, p.HTTP.SpeaksJSON()
	var routes, methods []jen.Code
	for _, r := range h.Routes {
		routes = append(routes, p.routeEntry(r, speaksJSON))
	}
	for _, m := range h.Mux.Methods {
		methods = append(methods, jen.Lit(m))
	}
	groups := ""
	if h.Groups != nil {
		groups = p.global.Claim(p.matcher + "Group")
	}
	p.declare("", jen.Var().Id(p.router).Op("=").Add(p.httpGen("Router")).Add(lines(
		set("Module", jen.Lit(p.plan.Output.Module)),
		set("Routes", jen.Index().Add(p.httpGen("Route")).Add(lines(routes...))),
		setIf(len(methods) > 0, "Methods", jen.Index().String().Values(methods...)),
		setIf(h.Mux.ByHost() || h.Groups.ByHost(), "ByHost", jen.True()),
		setIf(slices.ContainsFunc(h.Routes, func(r *httpplan.Route) bool { return r.Guards != nil }), "Guarded", jen.True()),
		set("Match", jen.Id(p.matcher)),
		setIf(groups != "", "MatchGroup", jen.Id(groups)),
		p.setRefuse(speaksJSON),
		p.setTranslator(),
	)))
	p.writeMatcher(p.matcher, "most specific route in "+p.router, h.Mux)
	if groups != "" {
		p.writeMatcher(groups, "route for the rest of the innermost group", h.Groups)
	}
}

func (p *pipeline) routeEntry(r *httpplan.Route, speaksJSON bool) jen.Code {
	elements := []jen.Code{
		setIf(r.Pattern != "", "Pattern", jen.Lit(r.Pattern)),
		setIf(r.Prefix != "", "Prefix", jen.Lit(r.Prefix)),
		setIf(r.Subtree > 0, "Subtree", jen.Lit(r.Subtree)),
		p.setRefuse(r.Typed() || r.Method == "" && speaksJSON),
		setIf(p.unseen(r), "Unseen", jen.True()),
		setIf(outlastsInput(r), "Cloned", jen.True()),
	}
	if r.Timeout != nil && r.Timeout.Var("timeout") == nil {
		elements = append(elements, p.setDuration("Timeout", r.Timeout.Timeout))
	}
	if r.MaxBody != nil && r.MaxBody.Var("max_body") == nil {
		elements = append(elements, setSize("MaxBody", r.MaxBody.MaxBody))
	}
	return jen.Values(append(elements, setIf(r.Guards != nil, "Guards", jen.Index().Int().Values(numbers(r.Guards))))...)
}

func (f *file) setRefuse(inJSON bool) jen.Code {
	if !inJSON {
		return jen.Null()
	}
	return set("Refuse", f.typedGen("Refuse"))
}

func (p *pipeline) writeMatcher(name, result string, mux *httpplan.Mux) {
	params := []jen.Code{p.v("host").Index().Byte(), p.v("method").String(), p.v("path").Index().Byte()}
	p.declare(name+" returns the number of the "+result+", or 0.",
		jen.Func().Id(name).Params(params...).Int().BlockFunc(func(g *jen.Group) {
			for _, t := range mux.Trees {
				g.If(p.applies(t)).Block(p.matchBelow(&t.Root)...)
			}
			g.Return(jen.Lit(0))
		}))
}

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
		code = append(code, p.matchLiterals(n, slices.Sorted(maps.Keys(n.Literals))))
	}
	if n.Wildcard != nil {
		code = append(code, jen.If(jen.Add(segment).Op("!=").Lit("/")).Block(p.match(n.Wildcard)...))
	}
	if n.Rest > 0 {
		code = append(code, jen.Return(jen.Lit(n.Rest)))
	}
	return code
}

// maxMatchNodes bounds a function's size, in which compile time is quadratic.
const maxMatchNodes = 128

// matchLiterals tries those of n's literals, which are sorted. It halves too many, until
// each part can be a function.
func (p *pipeline) matchLiterals(n *httpplan.Node, texts []string) jen.Code {
	segment := jen.String().Call(p.v("segment"))
	if fitsMatcher(n, texts) {
		return jen.Switch(segment).BlockFunc(func(g *jen.Group) {
			for _, text := range texts {
				g.Case(jen.Lit(text)).Block(p.match(n.Literals[text])...)
			}
		})
	}
	half := len(texts) / 2
	return jen.If(segment.Op("<").Lit(texts[half])).Block(p.matchPart(n, texts[:half])).Else().Block(p.matchPart(n, texts[half:]))
}

func (p *pipeline) matchPart(n *httpplan.Node, texts []string) jen.Code {
	code := p.matchLiterals(n, texts)
	if !fitsMatcher(n, texts) {
		return code
	}
	name, route, args := p.global.Claim(p.matcher+"Part"), p.v("route"), jen.List(p.v("segment"), p.v("path"))
	p.declare("", jen.Func().Id(name).Params(jen.Add(args).Index().Byte()).Int().Block(code, jen.Return(jen.Lit(0))))
	return jen.If(jen.Add(route).Op(":=").Id(name).Call(args), jen.Add(route).Op("!=").Lit(0)).Block(jen.Return(route))
}

// fitsMatcher is true of any one literal, since what is below it is divided in its turn.
func fitsMatcher(n *httpplan.Node, texts []string) bool {
	size := 0
	for _, text := range texts {
		size += countNodes(n.Literals[text])
	}
	return len(texts) == 1 || size <= maxMatchNodes
}

func countNodes(n *httpplan.Node) int {
	if n == nil {
		return 0
	}
	count := 1 + countNodes(n.Wildcard)
	for _, next := range n.Literals {
		count += countNodes(next)
	}
	return count
}
