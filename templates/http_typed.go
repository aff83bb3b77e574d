package templates

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/httpplan"
)

// A routeSite is what the call of a route is written against, in a method of the
// pipeline that has the message in msg.
type routeSite struct {
	receiver jen.Code   // that has the route's method
	conn     jen.Code   // that its response is written to
	request  jen.Code   // the http1.Request in msg
	message  types.Type // of msg
}

// loopRoute calls a route that runs on the loop, and is its error.
func (p *pipeline) loopRoute(c httpplan.Call, site routeSite) *jen.Statement {
	method, msg := jen.Add(site.receiver).Dot(c.Method), p.v("msg")
	if c.Replies {
		return p.part("reply", "Call").Call(p.requests(), site.conn, method, msg)
	}
	return method.Call(site.conn, msg)
}

// blockingRoute is a route that takes a context, as a function of that and the
// message, which returns a response and an error.
func (p *pipeline) blockingRoute(c httpplan.Call, site routeSite) *jen.Statement {
	method := jen.Add(site.receiver).Dot(c.Method)
	if !c.Typed() {
		return method
	}
	msg, ctx, err, response := p.v("msg"), p.v("ctx"), p.v("err"), p.http1("Response")
	work := jen.Func().Params(jen.Add(ctx, p.qual("context", "Context")), jen.Add(msg, p.typ(site.message))).Params(response, jen.Error())
	return work.BlockFunc(func(g *jen.Group) {
		args := []jen.Code{ctx, msg}
		if c.Body != nil {
			args = append(args, p.v("body"))
			g.List(p.v("body"), err).Op(":=").Add(p.httpJSON("Read")).Types(p.typ(c.Body)).Call(site.request)
			g.If(jen.Add(err).Op("!=").Nil()).Block(jen.Return(jen.Add(response).Values(), err))
		}
		switch call := method.Call(args...); {
		case c.OneWay:
			g.Return(jen.Add(response).Values(set("Status", jen.Lit(204))), call)
		case c.Marshals:
			g.List(p.v("result"), err).Op(":=").Add(call)
			g.Return(p.httpGen("Result").Call(site.request, p.httpJSON("Reply"), p.v("result"), err))
		default:
			g.Return(call)
		}
	})
}
