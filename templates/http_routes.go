package templates

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// A fork is where a request's way depends on its route: at the last handler, after each stage
// of a branch, and at each delegate that such a stage leads to.
type fork struct {
	method  string
	branch  *plan.Branch
	owner   *plan.Handler
	routes  []*httpplan.Route // that end here
	onwards []*turn
}

// A turn leads from a fork to a method of the pipeline.
type turn struct {
	method string
	routes []int
}

type forkKey struct {
	branch *plan.Branch
	owner  *plan.Handler
}

// forks are those of one pipeline.
type forks struct {
	all   []*fork
	at    map[forkKey]*fork
	turns map[string]*turn
}

func (p *pipeline) lastHTTP() {
	root := p.Last()
	f := forks{at: map[forkKey]*fork{}, turns: map[string]*turn{}}
	f.add(forkKey{nil, root}, p.inbound[root])
	for _, b := range p.Branches {
		after := p.inbound[b.Stage]
		if b.Stage.Stage {
			after = p.members.Claim("after" + gotype.Exported(p.handlers[b.Stage]))
			p.stage(b.Stage, func(msg jen.Code) *jen.Statement { return p.m(after).Call(msg) })
		}
		f.add(forkKey{b, root}, after)
	}
	named := map[*plan.Handler]bool{}
	for _, r := range p.HTTP.Routes {
		for b := r.Branch; b != nil; b = b.Within {
			f.lead(f.at[forkKey{b.Within, root}], p.inbound[b.Stage], r)
		}
		key := forkKey{r.Branch, r.Handler}
		if f.at[key] == nil {
			name := p.inbound[r.Handler]
			if named[r.Handler] {
				name = p.members.Claim(name)
			}
			named[r.Handler] = true
			f.add(key, name)
		}
		if r.Handler != root {
			f.lead(f.at[forkKey{r.Branch, root}], f.at[key].method, r)
		}
		f.at[key].routes = append(f.at[key].routes, r)
	}
	for _, each := range f.all {
		p.writeFork(each)
	}
	p.writeRouter()
	p.writeRegister()
}

func (f *forks) add(key forkKey, method string) {
	f.at[key] = &fork{method: method, owner: key.owner, branch: key.branch}
	f.all = append(f.all, f.at[key])
}

func (f *forks) lead(from *fork, method string, r *httpplan.Route) {
	if f.turns[method] == nil {
		f.turns[method] = &turn{method: method}
		from.onwards = append(from.onwards, f.turns[method])
	}
	f.turns[method].routes = append(f.turns[method].routes, r.Number)
}

// writeFork takes first the routes that want no body read for them. It knows only the
// routes beyond it, so no stage can send a request round another.
func (p *pipeline) writeFork(f *fork) {
	route, msg := p.v("route"), p.v("msg")
	site := p.siteOf(f.owner, p.Message(f.branch))
	var early, late []routeCase
	var fallbacks []int
	for _, t := range f.onwards {
		early = append(early, routeCase{t.routes, jen.Return(p.m(t.method).Call(msg))})
	}
	early = append(early, p.rpcCases(f.routes, site)...)
	for _, r := range f.routes {
		if r.RPC != nil {
			continue
		}
		clause := routeCase{[]int{r.Number}, jen.Comment("// " + describeRoute(r)).Line().Return(p.invokeRoute(r, site))}
		switch {
		case r.Method == "" || r.Middleware != nil || httpplan.IsNetHTTP(r.Call.Call) && r.Pattern != "":
			early = append(early, clause)
		case r.Pattern != "":
			late = append(late, clause)
		case httpplan.IsNetHTTP(r.Call.Call):
			early, fallbacks = append(early, clause), append(fallbacks, r.Number)
		default:
			late, fallbacks = append(late, clause), append(fallbacks, r.Number)
		}
	}
	p.declare("", p.methodOf(p.typeName, f.method).Params(jen.Add(msg, p.typ(site.message))).Error().BlockFunc(func(g *jen.Group) {
		g.Add(p.enter(f.owner))
		g.Add(route).Op(":=").Add(p.httpGen("RouteOf")).Call(site.request)
		p.refuseUnknownCalls(g, f.routes, site)
		if fallbacks != nil {
			g.Switch(route).Block(jen.Case(numbers(fallbacks)).Block(
				jen.If(p.httpGen("Rerouted").Call(site.request)).Block(jen.Return(p.httpGen("Unrouted").Call(site.request)))))
		}
		if len(early) > 0 {
			g.Switch(route).Block(p.routeCases(f, site, early)...)
		}
		if len(late) > 0 {
			g.Add(p.collectIf(jen.Add(site.request).Dot("BodyPending").Call(), site.conn, site.request, f.method))
			g.Switch(route).Block(p.routeCases(f, site, late)...)
		}
		g.Return(p.loop("ErrNoRoute"))
	}))
}

func describeRoute(r *httpplan.Route) string {
	switch {
	case r.Pattern != "":
		return strconv.Quote(r.Pattern)
	case r.Prefix != "":
		return "The rest of " + strconv.Quote(r.Prefix)
	}
	return "The rest"
}

// invokeRoute is the error of a route's call.
func (p *pipeline) invokeRoute(r *httpplan.Route, site routeSite) *jen.Statement {
	if r.Middleware != nil {
		return p.throughMiddleware(r, site)
	}
	if r.Method == "" {
		return p.httpGen("Unrouted").Call(site.request)
	}
	return p.invokeHTTP(r.Call, site, r.HasContext)
}

type routeCase struct {
	routes []int
	body   jen.Code
}

func numbers(all []int) jen.Code {
	return jen.ListFunc(func(g *jen.Group) {
		for _, n := range all {
			g.Lit(n)
		}
	})
}

// maxRouteCases bounds a function's size, in which compile time is quadratic.
const maxRouteCases = 50

// routeCases returns the clauses of a switch, and moves those of a long one to
// methods of their own.
func (p *pipeline) routeCases(f *fork, site routeSite, cases []routeCase) (clauses []jen.Code) {
	if len(cases) <= maxRouteCases {
		for _, c := range cases {
			clauses = append(clauses, jen.Case(numbers(c.routes)).Block(c.body))
		}
		return clauses
	}
	route, msg := p.v("route"), p.v("msg")
	for batch := range slices.Chunk(cases, maxRouteCases) {
		name, routes := p.members.Claim(f.method+"Routes"), []int(nil)
		for _, c := range batch {
			routes = append(routes, c.routes...)
		}
		p.declare("", p.methodOf(p.typeName, name).Params(jen.Add(route).Int(), jen.Add(msg, p.typ(site.message))).Error().Block(
			jen.Switch(route).Block(p.routeCases(f, site, batch)...),
			jen.Return(p.loop("ErrNoRoute")),
		))
		clauses = append(clauses, jen.Case(numbers(routes)).Block(jen.Return(p.m(name).Call(route, msg))))
	}
	return clauses
}

// concerns is the condition for the OnError of a handler that serves only some routes.
func (p *pipeline) concerns(h *plan.Handler) jen.Code {
	return p.httpGen("Concerns").Call(p.httpCodec(), p.number(h), numbers(p.HTTP.Under(h)))
}

// writeByRoute hands a response to the last stage of its route that has an OnWrite.
func (p *pipeline) writeByRoute(w *plan.Writer, msg jen.Code) []jen.Code {
	routes := map[*plan.Writer][]int{}
	for _, r := range p.HTTP.Routes {
		if r.Branch != nil {
			routes[r.Branch.Writer()] = append(routes[r.Branch.Writer()], r.Number)
		}
	}
	choice := jen.Switch(p.httpGen("RouteInHand").Call(p.httpCodec())).BlockFunc(func(g *jen.Group) {
		for _, first := range p.Writers {
			if first != w.Next && routes[first] != nil {
				g.Case(numbers(routes[first])).Block(jen.Return(p.view(first).Dot("Write").Call(msg)))
			}
		}
	})
	return []jen.Code{choice, jen.Return(p.view(w.Next).Dot("Write").Call(msg))}
}
