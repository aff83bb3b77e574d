package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// middleware lists that of the whole server, in the order that the bridge numbers it.
func (f *file) middleware() (all []*httpplan.Middleware) {
	for _, p := range f.plan.Pipelines() {
		if h := httpplan.Of(p); h != nil {
			all = append(all, h.Middleware...)
		}
	}
	return all
}

// addMiddleware follows the constructors of the server's values.
func (f *file) addMiddleware(g *jen.Group) {
	f.numbered = map[*httpplan.Middleware]int{}
	args := []jen.Code{f.s("core").Dot("Log")}
	for i, m := range f.middleware() {
		f.numbered[m] = i
		if m.Func != nil {
			args = append(args, f.member(m.Func.Pkg(), m.Func.Name()))
		} else {
			args = append(args, f.s(f.fields.helpers[m.Value]).Dot(httpplan.Wrap.Name))
		}
	}
	if len(args) > 1 {
		g.Add(f.s(bridgeField)).Dot("Use").Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true}, args...)
	}
}

// throughMiddleware is the error of the call of a route that has some.
func (p *pipeline) throughMiddleware(r *httpplan.Route, site routeSite) *jen.Statement {
	var order []int
	for _, m := range r.Middleware {
		order = append(order, p.numbered[m])
	}
	chain, withContext := p.m(bridgeField).Dot("Through").Call(numbers(order)), jen.Nil()
	if r.HasContext {
		withContext = p.v("msg").Dot("Context")
	}
	switch {
	case r.Method == "":
		return chain.Dot("Unrouted").Call(site.conn, site.request, withContext)
	case httpplan.IsNetHTTP(r.Call.Call):
		return chain.Dot("Serve").Call(site.conn, site.request, withContext, jen.Add(site.receiver).Dot(r.Method))
	}
	return chain.Dot("Call").Call(site.conn, site.request, withContext, p.givenRequest(r, p.blockingRoute(r.Call, site)))
}

// givenRequest makes work, which takes a message, take the request that is to be in it.
func (p *pipeline) givenRequest(r *httpplan.Route, work jen.Code) jen.Code {
	if len(r.Request) == 0 {
		return work
	}
	ctx, msg, request := p.v("ctx"), p.v("msg"), p.v("request")
	signature := jen.Func().Params(jen.Add(ctx, p.qual("context", "Context")), jen.Add(request, p.http1("Request"))).Params(p.http1("Response"), jen.Error())
	return signature.BlockFunc(func(g *jen.Group) {
		g.Add(msg).Op(":=").Add(msg)
		for _, pointer := range p.pointersTo(r.Message, r.Request) { // whose targets the stages still have
			g.Add(within(msg, pointer)).Op("=").New(jen.Op("*").Add(within(msg, pointer)))
		}
		g.Add(within(msg, r.Request)).Op("=").Add(request)
		g.Return(jen.Add(work).Call(ctx, msg))
	})
}

// pointersTo lists the selectors of the pointers on the way from a t to a field, as far as they can be named.
func (f *file) pointersTo(t types.Type, fields []string) (pointers [][]string) {
	var path []string
	visible := true
	for _, name := range fields {
		_, indexes, _ := types.LookupFieldOrMethod(t, true, nil, name)
		for _, i := range indexes {
			if pointer, ok := t.Underlying().(*types.Pointer); ok {
				t = pointer.Elem()
				if visible {
					pointers = append(pointers, slices.Clone(path))
				}
			}
			field := t.Underlying().(*types.Struct).Field(i)
			t, visible = field.Type(), f.plan.Output.Sees(field)
			if visible {
				path = append(path, field.Name())
			}
		}
	}
	return pointers
}

// outlastsInput reports whether a stage's message, which may borrow from the request, is used off the loop.
func outlastsInput(r *httpplan.Route) bool {
	return r.Middleware != nil && r.Blocks && !httpplan.IsNetHTTP(r.Call.Call) && len(r.Request) > 0
}

// divert begins the Write of a Conn, whose response may be for middleware to see first.
func (p *pipeline) divert(w *plan.Writer, msg jen.Code) jen.Code {
	if !w.Conn || p.HTTP == nil || p.HTTP.Middleware == nil || !builtin.Response.Is(w.Type) {
		return jen.Null()
	}
	return jen.If(p.httpGen("Divert").Call(p.httpCodec(), msg)).Block(jen.Return(jen.Nil()))
}
