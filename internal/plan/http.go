package plan

import (
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// HTTP is what a pipeline has because its codec is http1.
type HTTP struct {
	// Requests has, for each handler whose messages hold the request, the field
	// that does; "" if they are the request.
	Requests map[*Handler]string
	// Collects is the last of those. A pending body is read before it runs.
	Collects *Handler
	// Answers is where the codec's own responses start, if a stage must see them.
	Answers *Writer
	Mux     *Mux // nil unless the routes are patterns
	// HasContext is set if the last handler's messages add to the context of a route that blocks.
	HasContext bool
	Module     string // the output's, whose errors may speak to the client
}

func isRequest(t types.Type) bool  { return t != nil && gotype.Is(t, gotype.HTTP1, "Request") }
func isResponse(t types.Type) bool { return gotype.Is(t, gotype.HTTP1, "Response") }

// speaksHTTP reports whether d is the http1 codec, or a type that embeds it.
func (d *draft) speaksHTTP() bool {
	return d != nil && d.Decodes && isRequest(d.says(sideNext)) && d.methods.has("httpState")
}

var (
	aValue       = slot{fixed: func(types.Type) bool { return true }}
	aHTTPRequest = slot{fixed: func(t types.Type) bool {
		elem, pointer := gotype.Deref(t)
		return pointer && gotype.Is(elem, "net/http", "Request")
	}}

	httpShapes = []shape{
		{text: "(c loop.Conn[http1.Response], r http1.Request) error", params: []slot{aConn, anIn}, results: []slot{anError}},
		{text: "(ctx context.Context, r http1.Request) (Out, error)", params: []slot{aContext, anIn}, results: []slot{aValue, anError}},
		{text: "(ctx context.Context, r http1.Request) error", params: []slot{aContext, anIn}, results: []slot{anError}},
		{text: "(ctx context.Context, r http1.Request, body In) (Out, error)", params: []slot{aContext, anIn, aValue}, results: []slot{aValue, anError}},
		{text: "(ctx context.Context, r http1.Request, body In) error", params: []slot{aContext, anIn, aValue}, results: []slot{anError}},
		{text: "(w http.ResponseWriter, r *http.Request)", params: []slot{named("net/http", "ResponseWriter"), aHTTPRequest}},
	}
	contextShape = shape{"Context", "(parent context.Context) context.Context", []slot{aContext}, []slot{aContext}}
)

// httpCall checks the method of an HTTP route. Whether its result is JSON is
// settled later, when it is known what the handler writes.
func (d *draft) httpCall(method spec.Text) Call {
	c := Call{Method: method.Value}
	shape := d.methods.take(c.Method, method.Pos, httpShapes...)
	if shape <= 0 {
		return c
	}
	sig := d.methods.byName[c.Method].Signature()
	c.Blocks, c.NetHTTP, c.OneWay = true, sig.Results().Len() == 0, sig.Results().Len() == 1
	if sig.Params().Len() == 3 {
		c.Body = sig.Params().At(2).Type()
	}
	return c
}

// settleCall decides whether a route that blocks is a typed one.
func (d *draft) settleCall(c *Call, pos token.Position) {
	if !c.Blocks {
		return
	}
	m, f, out := d.methods, d.methods.byName[c.Method], d.Writer.Type
	if !c.NetHTTP && !c.OneWay {
		result := f.Signature().Results().At(0).Type()
		c.Marshals = !types.Identical(result, out)
		if elem, pointer := gotype.Deref(result); pointer && isResponse(elem) {
			m.at(pos, f, "%s.%s returns a pointer to a Response, which would be sent as JSON", d.Label, c.Method).Hintf("return an http1.Response")
		} else if c.Marshals && !fitsJSON(result, "MarshalJSON", "MarshalText") && !types.IsInterface(elem) {
			m.at(pos, f, "%s.%s returns %s, which cannot be sent as JSON", d.Label, c.Method, gotype.String(result)).
				Hintf("return a value that encoding/json can marshal, or an http1.Response")
		}
	}
	if c.Body != nil {
		if m.checkType(pos, c.Body); !fitsJSON(c.Body, "UnmarshalJSON", "UnmarshalText") {
			m.at(pos, f, "%s.%s takes %s, which cannot be read from JSON", d.Label, c.Method, gotype.String(c.Body)).
				Hintf("take a value that encoding/json can unmarshal, or leave the parameter out and call r.Body()")
		}
	}
	if (c.NetHTTP || c.Typed()) && !isResponse(out) {
		m.at(pos, f, "%s.%s is answered with an http1.Response, but the stage before it accepts %s", d.Label, c.Method, gotype.String(out)).
			Hintf("make that stage's OnWrite take an http1.Response")
	}
}

// fitsJSON looks at the kind of t alone, and trusts one that has either method.
func fitsJSON(t types.Type, methods ...string) bool {
	t, _ = gotype.Deref(t)
	switch u := t.Underlying().(type) {
	case *types.Interface:
		return u.Empty()
	case *types.Chan, *types.Signature:
		return slices.ContainsFunc(methods, func(name string) bool {
			obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
			return obj != nil
		})
	}
	return true
}

// Typed reports whether an HTTP route speaks JSON.
func (c Call) Typed() bool { return c.Marshals || c.OneWay || c.Body != nil }

// requestIn returns the field of a message that holds the request, if any does.
func requestIn(message types.Type) (field string, ok bool) {
	if isRequest(message) {
		return "", true
	}
	obj, _, _ := types.LookupFieldOrMethod(message, true, nil, "Request")
	v, isField := obj.(*types.Var)
	return "Request", isField && isRequest(v.Type())
}

func (b *builder) planHTTP(p *Pipeline, last *draft) {
	h := &HTTP{Requests: map[*Handler]string{}, HasContext: hasContext(last.In), Module: moduleOf(b.Output)}
	for _, handler := range p.Handlers[1:] {
		if field, ok := requestIn(handler.In); ok && (handler.Stage || handler == p.Last()) {
			h.Requests[handler], h.Collects = field, handler
		}
	}
	for _, w := range p.Writers[1:] {
		if isResponse(w.Type) && !w.Handler.Decodes {
			h.Answers = w
		}
	}
	if p.HTTP = h; h.Answers != nil {
		h.Answers.Conn = true
	}
	if !last.patterns {
		last.checkOneWay()
		return
	}
	if h.Collects != p.Last() {
		b.errs.Errorf(last.methods.pos, "the routes of %s are HTTP patterns, but %s does not hold the request", last.Label, gotype.String(last.In)).
			Hintf("embed http1.Request in it, or route by one of its own fields with route_by")
		return
	}
	h.Mux = last.routeHTTP()
}

// checkOneWay refuses a method that has no result, where that cannot be sent as a 204.
func (d *draft) checkOneWay() {
	for _, c := range d.Calls() {
		if m := d.methods; c.OneWay && !isResponse(d.Writer.Type) {
			m.at(m.pos, m.byName[c.Method], "%s.%s returns only an error, so its request would get no response", d.Label, c.Method).
				Hintf("return (%s, error)", gotype.String(d.Writer.Type))
		}
	}
}

func hasContext(message types.Type) bool {
	obj, _, _ := types.LookupFieldOrMethod(message, true, nil, contextShape.name)
	f, ok := obj.(*types.Func)
	if ok {
		_, ok = contextShape.match(f, token.Position{})
	}
	return ok
}

// moduleOf returns the path of the module that a file is in, or will be.
func moduleOf(file string) string {
	for dir := filepath.Dir(file); dir != file; file, dir = dir, filepath.Dir(dir) {
		if content, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			return modfile.ModulePath(content)
		}
	}
	return ""
}

// routeHTTP makes the Router, whose keys are the patterns, and what matches them.
func (d *draft) routeHTTP() *Mux {
	d.Router = &Router{}
	patterns := newPatternSet(d.methods.errs)
	for i, r := range d.spec.Routes {
		call := &d.calls[i]
		if d.settleCall(call, r.Method.Pos); r.Default {
			d.checkShadowed(r)
			d.Default = call
		} else if patterns.add(r.Key) {
			d.Router.Routes = append(d.Router.Routes, Route{Call: *call})
		}
	}
	return patterns.compile()
}

// refuseHTTP rejects http1 in a place where it cannot work.
func (b *builder) refuseHTTP(p *Pipeline, codec spec.Handler, place, fix string) {
	if p != nil && p.HTTP != nil {
		b.errs.Errorf(handlerRef(codec).Pos, "%s is the server's side of a stream, so it cannot be the codec of %s", p.Handlers[0].Label, place).Hintf("%s", fix)
	}
}

// Bridges reports whether any route is a net/http handler.
func (p *Plan) Bridges() bool { return slices.ContainsFunc(p.Pipelines(), (*Pipeline).Bridges) }

// Bridges reports whether any route is a net/http handler.
func (p *Pipeline) Bridges() bool {
	return slices.ContainsFunc(p.Last().Calls(), func(c Call) bool { return c.NetHTTP })
}
