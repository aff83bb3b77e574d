package templates

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/jsonplan"
)

// A routeSite is what the call of a route is written against, in a method of the
// pipeline that has the message in msg.
type routeSite struct {
	receiver jen.Code   // that has the route's method
	conn     jen.Code   // that its response is written to
	request  jen.Code   // the http1.Request in msg
	message  types.Type // of msg
}

// typedCode names the functions that the types of typed routes have, once for all routes.
type typedCode struct {
	readers  map[*httpplan.Input]string
	answers  map[*httpplan.Result]string
	checkers map[*jsonplan.Type]string
}

func newTypedCode() typedCode {
	return typedCode{map[*httpplan.Input]string{}, map[*httpplan.Result]string{}, map[*jsonplan.Type]string{}}
}

func (f *file) typedGen(name string) *jen.Statement { return f.part("typed", name) }

// typedFunction returns the function in names for key. The first time, it has declare write
// that beside the JSON functions, under a name made of the verb and of t.
func typedFunction[K comparable](f *file, names map[K]string, key K, verb string, t types.Type, declare func(name string)) *jen.Statement {
	if _, known := names[key]; !known {
		name := f.global.Claim(verb + nounFor(t))
		names[key] = name
		f.json.pending = append(f.json.pending, func() { declare(name) })
	}
	return jen.Id(names[key])
}

func nounFor(t types.Type) string {
	if named := gotype.Named(t); named != nil {
		return gotype.Exported(named.Obj().Name())
	}
	if list, ok := t.Underlying().(*types.Slice); ok {
		return nounFor(list.Elem()) + "List"
	}
	return "Value"
}

// loopRoute calls a route that runs on the loop, and is its error.
func (p *pipeline) loopRoute(c httpplan.Call, site routeSite) *jen.Statement {
	method, msg := jen.Add(site.receiver).Dot(c.Method), p.v("msg")
	switch {
	case c.Replies:
		return p.part("reply", "Call").Call(p.requests(), site.conn, method, within(msg, c.Request))
	case !c.Returns:
		return method.Call(site.conn, within(msg, c.Request))
	}
	name, err, result := p.members.Claim("serve"+gotype.Exported(c.Method)), p.v("err"), p.v("result")
	failed := jen.If(jen.Add(err).Op("!=").Nil()).Block(jen.Return(err))
	p.declare("", p.methodOf(p.typeName, name).Params(jen.Add(msg, p.typ(site.message))).Error().BlockFunc(func(g *jen.Group) {
		call := p.callRoute(g, c, site, failed)
		failure := jen.Return(p.httpGen("Failure").Call(err))
		if c.OneWay {
			g.If(jen.Add(err).Op(":=").Add(call), jen.Add(err).Op("!=").Nil()).Block(failure)
			g.Return(jen.Add(site.conn).Dot("Write").Call(p.noContent()))
			return
		}
		g.List(result, err).Op(":=").Add(call)
		g.If(jen.Add(err).Op("!=").Nil()).Block(failure)
		if c.Result != nil {
			g.Return(p.answer(c.Result).Dot("Send").Call(site.conn))
		} else {
			g.Return(jen.Add(site.conn).Dot("Write").Call(result))
		}
	}))
	return p.m(name).Call(msg)
}

// blockingRoute is a route that takes a context, as a function of that and the
// message, which returns a response and an error.
func (p *pipeline) blockingRoute(c httpplan.Call, site routeSite) *jen.Statement {
	if !c.Typed() && !c.NoRequest && c.Request == nil {
		return jen.Add(site.receiver).Dot(c.Method)
	}
	err, response := p.v("err"), p.http1("Response")
	if !c.Typed() {
		response = p.typ(c.Response)
	}
	work := jen.Func().Params(p.v("ctx").Add(p.qual("context", "Context")), p.v("msg").Add(p.typ(site.message))).Params(response, jen.Error())
	return work.BlockFunc(func(g *jen.Group) {
		failed := jen.If(jen.Add(err).Op("!=").Nil()).Block(jen.Return(jen.Add(response).Values(), err))
		call := p.callRoute(g, c, site, failed)
		switch {
		case c.OneWay:
			g.Return(p.noContent(), call)
		case c.Result != nil:
			g.List(p.v("result"), err).Op(":=").Add(call)
			g.Add(failed)
			answer := jen.Func().Params().Add(p.typedGen("Answer")).Values(jen.Return(p.answer(c.Result)))
			g.Return(p.typedGen("Result").Call(site.request, answer))
		default:
			g.Return(call)
		}
	})
}

func (f *file) noContent() jen.Code { return f.http1("Response").Values(set("Status", jen.Lit(204))) }

// callRoute adds the reading of c's input to g, and returns the call of its method.
func (p *pipeline) callRoute(g *jen.Group, c httpplan.Call, site routeSite, failed jen.Code) *jen.Statement {
	var args []jen.Code
	if c.Blocks {
		args = append(args, p.v("ctx"))
	}
	if !c.NoRequest {
		args = append(args, within(p.v("msg"), c.Request))
	}
	if c.Input != nil {
		args = append(args, p.v("in"))
		g.List(p.v("in"), p.v("err")).Op(":=").Add(p.inputReader(c.Input)).Call(site.request)
		g.Add(failed)
	}
	return jen.Add(site.receiver).Dot(c.Method).Call(args...)
}
