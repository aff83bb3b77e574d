package templates

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

func (f *file) http1(name string) *jen.Statement   { return f.qual(gotype.HTTP1, name) }
func (f *file) httpGen(name string) *jen.Statement { return f.qual(gotype.HTTPGen, name) }

// httpCodec is a pointer to the codec.
func (p *pipeline) httpCodec() *jen.Statement {
	h := p.Handlers[0]
	if h.Pointer {
		return p.m(p.handlers[h])
	}
	return jen.Op("&").Add(p.m(p.handlers[h]))
}

// within selects the fields of x in turn.
func within(x jen.Code, fields []string) *jen.Statement {
	s := jen.Add(x)
	for _, field := range fields {
		s.Dot(field)
	}
	return s
}

// request is the request in the message that h takes.
func (p *pipeline) request(h *plan.Handler) *jen.Statement {
	return within(p.v("msg"), p.HTTP.Requests[h])
}

// wireHTTP gives the codec, once it is built, what it needs of the pipeline.
func (p *pipeline) wireHTTP(g *jen.Group) {
	if p.HTTP == nil {
		return
	}
	g.Add(p.httpGen("UseRouter").Call(p.httpCodec(), p.routerInUse()))
	if p.HTTP.Mux == nil {
		p.declare("", jen.Var().Id(p.router).Op("=").Add(p.httpGen("Router")).Values(set("Module", jen.Lit(p.plan.Output.Module))))
	}
	if p.usesBridge() {
		g.Add(p.m(bridgeField)).Op("=").Add(p.s(bridgeField))
	}
	p.wireRPCs(g)
	if w := p.HTTP.Answers; w != nil {
		g.Add(p.httpGen("AnswerThrough").Call(p.httpCodec(), p.m(p.conns[w]).Call()))
	}
}

// collectIf reads a pending body, and then gives a method of the pipeline its message again.
func (p *pipeline) collectIf(condition, conn, request jen.Code, method string) jen.Code {
	return jen.If(condition).Block(jen.Return(p.httpGen("Collect").Call(conn, request, p.m(method), p.v("msg"))))
}

// collectFirst comes before the last handler that sees the request.
func (p *pipeline) collectFirst(h *plan.Handler) jen.Code {
	if p.HTTP == nil || p.HTTP.Collects != h {
		return jen.Null()
	}
	return p.collectIf(p.request(h).Dot("BodyPending").Call(), p.conn(h), p.request(h), p.inbound[h])
}

// collectOnRequest follows an earlier stage.
func (p *pipeline) collectOnRequest(h *plan.Handler) jen.Code {
	if p.HTTP == nil || p.HTTP.Collects == h {
		return jen.Null()
	}
	if _, seesRequest := p.HTTP.Requests[h]; !seesRequest {
		return jen.Null()
	}
	return p.collectIf(p.v("err").Op("!=").Nil().Op("&&").Add(p.httpGen("NeedsBody")).Call(p.v("err")), p.conn(h), p.request(h), p.inbound[h])
}

// keepUnanswered goes around the call of h's OnError.
func (p *pipeline) keepUnanswered(h *plan.Handler, call jen.Code) jen.Code {
	if p.HTTP == nil || h == p.Handlers[0] {
		return call
	}
	return p.httpGen("Unanswered").Call(p.httpCodec(), p.v("cause"), call)
}

// siteOf is that of the methods of h, for messages of one type.
func (p *pipeline) siteOf(h *plan.Handler, message types.Type) routeSite {
	fields, _ := p.Traits.MessageIn(message)
	return routeSite{receiver: p.m(p.handlers[h]), conn: p.conn(h), request: within(p.v("msg"), fields), message: message}
}

// invokeHTTP is the error of a call. With hasContext, the message adds to the context.
func (p *pipeline) invokeHTTP(c httpplan.Call, site routeSite, hasContext bool) *jen.Statement {
	msg := p.v("msg")
	if httpplan.IsNetHTTP(c.Call) {
		withContext := jen.Nil()
		if hasContext {
			withContext = jen.Add(msg).Dot("Context")
		}
		return p.m(bridgeField).Dot("Serve").Call(site.conn, site.request, withContext, jen.Add(site.receiver).Dot(c.Method))
	}
	if !c.Blocks {
		return p.loopRoute(c, site)
	}
	work := p.blockingRoute(c, site)
	if hasContext {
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
