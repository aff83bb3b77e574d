package templates

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

func (f *file) http1(name string) *jen.Statement    { return f.qual(gotype.HTTP1, name) }
func (f *file) httpGen(name string) *jen.Statement  { return f.qual(gotype.HTTPGen, name) }
func (f *file) httpJSON(name string) *jen.Statement { return f.qual(gotype.HTTPJSON, name) }

// httpCodec is a pointer to the codec.
func (p *pipeline) httpCodec() *jen.Statement {
	h := p.Handlers[0]
	if h.Pointer {
		return p.m(p.handlers[h])
	}
	return jen.Op("&").Add(p.m(p.handlers[h]))
}

// request is the request in the message that h takes.
func (p *pipeline) request(h *plan.Handler) *jen.Statement {
	if field := p.HTTP.Requests[h]; field != "" {
		return p.v("msg").Dot(field)
	}
	return p.v("msg")
}

// wireHTTP gives the codec, once it is built, what it needs of the pipeline.
func (p *pipeline) wireHTTP(g *jen.Group) {
	if p.HTTP == nil {
		return
	}
	g.Add(p.httpGen("UseRouter").Call(p.httpCodec(), jen.Op("&").Id(p.router)))
	if p.HTTP.Mux == nil {
		p.declare("", jen.Var().Id(p.router).Op("=").Add(p.httpGen("Router")).Values(set("Module", jen.Lit(p.plan.Output.Module))))
	}
	if p.usesBridge() {
		g.Add(p.m(bridgeField)).Op("=").Add(p.s(bridgeField))
	}
	if w := p.HTTP.Answers; w != nil {
		g.Add(p.httpGen("AnswerThrough").Call(p.httpCodec(), p.m(p.conns[w]).Call()))
	}
}

// collectIf reads a pending body, and then gives h its message again.
func (p *pipeline) collectIf(condition jen.Code, h *plan.Handler) jen.Code {
	return jen.If(condition).Block(jen.Return(p.httpGen("Collect").Call(p.conn(h), p.request(h), p.m(p.inbound[h]), p.v("msg"))))
}

// collectFirst comes before the last handler that sees the request.
func (p *pipeline) collectFirst(h *plan.Handler) jen.Code {
	if p.HTTP == nil || p.HTTP.Collects != h {
		return jen.Null()
	}
	return p.collectIf(p.request(h).Dot("BodyPending").Call(), h)
}

// collectOnRequest follows an earlier stage.
func (p *pipeline) collectOnRequest(h *plan.Handler) jen.Code {
	if p.HTTP == nil || p.HTTP.Collects == h {
		return jen.Null()
	}
	if _, seesRequest := p.HTTP.Requests[h]; !seesRequest {
		return jen.Null()
	}
	return p.collectIf(p.v("err").Op("!=").Nil().Op("&&").Add(p.httpGen("NeedsBody")).Call(p.v("err")), h)
}

// keepUnanswered goes around the call of h's OnError.
func (p *pipeline) keepUnanswered(h *plan.Handler, call jen.Code) jen.Code {
	if p.HTTP == nil || h == p.Handlers[0] {
		return call
	}
	return p.httpGen("Unanswered").Call(p.httpCodec(), p.v("cause"), call)
}

// lastHTTP takes first the routes that want no body read for them.
func (p *pipeline) lastHTTP() {
	h, route := p.Last(), p.v("route")
	var early, late []routeCase
	add := func(key jen.Code, comment *jen.Statement, c httpplan.Call) {
		clause := routeCase{key, comment.Return(p.invokeHTTP(c))}
		if httpplan.IsNetHTTP(c.Call) {
			early = append(early, clause)
		} else {
			late = append(late, clause)
		}
	}
	for i, c := range p.HTTP.Calls {
		add(jen.Lit(i+1), jen.Comment("// "+strconv.Quote(p.HTTP.Mux.Patterns[i].Text)).Line(), c)
	}
	unrouted := []jen.Code{p.httpGen("Rerouted")}
	if h.Default != nil {
		add(p.httpGen("Unmatched"), jen.Null(), p.HTTP.Default)
	} else {
		unrouted = append(unrouted, p.httpGen("Unmatched"))
	}
	p.declare("", p.inboundMethod(h).BlockFunc(func(g *jen.Group) {
		g.Add(p.enter(h))
		g.Add(route).Op(":=").Add(p.httpGen("RouteOf")).Call(p.request(h))
		g.Switch(route).Block(append(p.routeCases(early), jen.Case(unrouted...).Block(jen.Return(p.httpGen("Unrouted").Call(p.request(h)))))...)
		if len(late) > 0 {
			g.Add(p.collectFirst(h))
			g.Switch(route).Block(p.routeCases(late)...)
		}
		g.Return(p.loop("ErrNoRoute"))
	}))
	p.writeRouter()
}

type routeCase struct{ key, body jen.Code }

// maxRouteCases bounds a function's size, in which compile time is quadratic.
const maxRouteCases = 50

// routeCases returns the clauses of a switch, and moves those of a long one to
// methods of their own.
func (p *pipeline) routeCases(cases []routeCase) (clauses []jen.Code) {
	if len(cases) <= maxRouteCases {
		for _, c := range cases {
			clauses = append(clauses, jen.Case(c.key).Block(c.body))
		}
		return clauses
	}
	h, route, msg := p.Last(), p.v("route"), p.v("msg")
	for batch := range slices.Chunk(cases, maxRouteCases) {
		name, keys := p.members.claim(p.inbound[h]+"Routes"), []jen.Code(nil)
		for _, c := range batch {
			keys = append(keys, c.key)
		}
		p.declare("", p.methodOf(p.typeName, name).Params(jen.Add(route).Int(), jen.Add(msg, p.typ(h.In))).Error().Block(
			jen.Switch(route).Block(p.routeCases(batch)...),
			jen.Return(p.loop("ErrNoRoute")),
		))
		clauses = append(clauses, jen.Case(keys...).Block(jen.Return(p.m(name).Call(route, msg))))
	}
	return clauses
}

// lastSite is that of the last handler's own methods.
func (p *pipeline) lastSite() routeSite {
	h := p.Last()
	return routeSite{receiver: p.m(p.handlers[h]), conn: p.conn(h), request: p.request(h), message: h.In}
}

func (p *pipeline) invokeHTTP(c httpplan.Call) *jen.Statement {
	site, msg := p.lastSite(), p.v("msg")
	if httpplan.IsNetHTTP(c.Call) {
		withContext := jen.Nil()
		if p.HTTP.HasContext {
			withContext = jen.Add(msg).Dot("Context")
		}
		return p.m(bridgeField).Dot("Serve").Call(site.conn, site.request, withContext, jen.Add(site.receiver).Dot(c.Method))
	}
	if !c.Blocks {
		return p.loopRoute(c, site)
	}
	work := p.blockingRoute(c, site)
	if p.HTTP.HasContext {
		return p.part("reply", "ServeWith").Call(p.requests(), site.conn, jen.Add(msg).Dot("Context"), work, msg)
	}
	return p.part("reply", "Serve").Call(p.requests(), site.conn, work, msg)
}

// bridgeField is of the Server, and of each pipeline that has a net/http route.
const bridgeField = "bridge"

func (f *file) declareBridge(g *jen.Group, used bool) {
	if used {
		g.Id(bridgeField).Op("*").Add(f.qual(gotype.NetHTTP, "Bridge"))
	}
}

func (f *file) addBridge(g *jen.Group) {
	if f.hasBridge() {
		g.Line().Add(f.s(bridgeField)).Op("=").Add(f.qual(gotype.NetHTTP, "NewBridge")).Call(f.or(f.plan.Spec.Blocking.Var("net_http"), jen.Lit(f.plan.Spec.Blocking.NetHTTP)))
	}
}
