package stub

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// missingMethods lists the methods that h needs, and can be given. A first handler that
// has none yet is taken for a codec.
func (p *pipeline) missingMethods(h *handler) (names []string) {
	has := func(name string) bool { return h.Method(name) != nil }
	switch {
	case h.Entry.Type == nil, h.IsCodec(), has("OnWrite"), h.Entry.HasRoutes() && !h.last:
	case h.Entry.HasRoutes():
		for _, r := range h.Entry.Routes {
			if !slices.Contains(names, r.Method.Value) {
				names = append(names, r.Method.Value)
			}
		}
	case has("OnMessage"), has("Serve"):
	case h.last:
		names = []string{"OnMessage"}
	case h.first && has("Encode"):
		names = []string{"Decode"}
	case slices.ContainsFunc(shape.Names(shape.Events...), has): // a stage that only watches
	case h.first:
		names = []string{"Decode", "Encode"}
	default:
		names = []string{"OnMessage"}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !p.canAdd(h.Type, name) })
	if len(names) == 0 {
		return nil
	}
	return names
}

func (p *pipeline) completeCodec(h *handler) {
	p.describe(h.Type, "is the codec of %s.", p.place())
	if slices.Contains(h.lacks, "Decode") {
		p.declareMethod(h.Type, h.Pos(), "Decode", "returns the first message of in, and its length in bytes. A length of 0 asks for more.",
			[]*types.Var{variable("in", gotype.Bytes), variable("atEOF", types.Typ[types.Bool])}, p.at(h, shape.SideNext).typ, types.Typ[types.Int], gotype.Error)
	}
	if slices.Contains(h.lacks, "Encode") {
		p.declareMethod(h.Type, h.Pos(), "Encode", "appends msg to dst.",
			[]*types.Var{variable("dst", gotype.Bytes), variable("msg", p.at(h, shape.SideAccepts).typ)}, gotype.Bytes, gotype.Error)
	}
}

func (p *pipeline) completeStage(h *handler) {
	p.describe(h.Type, "is a stage of %s.", p.place())
	p.declareOnMessage(h, p.at(h, shape.SideNext).typ)
	if accepts := p.at(h, shape.SideAccepts).typ; !types.Identical(accepts, h.Writer.Type) && p.canAdd(h.Type, "OnWrite") {
		p.declareMethod(h.Type, h.Pos(), "OnWrite", "converts what the later handlers write.",
			[]*types.Var{variable("msg", accepts)}, h.Writer.Type, gotype.Error)
	}
}

func (p *pipeline) declareOnMessage(h *handler, next types.Type) {
	p.declareMethod(h.Type, h.Pos(), "OnMessage", "returns what the next handler is given, or the error loop.Drop to give it nothing.",
		messageParams(h, h.In), next, gotype.Error).codec = p.handlers[0].Traits
}

func (p *pipeline) completeLast(h *handler) {
	p.describe(h.Type, "handles the messages of %s.", p.place())
	keys, routes := map[string][]string{}, map[string][]spec.Route{}
	for _, r := range h.Entry.Routes {
		name, key := r.Method.Value, fmt.Sprintf("%q", r.Key.Text)
		if r.Default {
			key = "what no other route takes"
		}
		keys[name], routes[name] = append(keys[name], key), append(routes[name], r)
		if slices.Contains(h.lacks, name) {
			p.CheckName(r.Method.Pos, h.Type.Obj().Pkg(), name)
		}
	}
	later, blocks := p.answersLater(h)
	for _, name := range h.lacks {
		message, wrapped := p.routeNeeds(h, routes[name])
		doc, params, results := "handles one message.", messageParams(h, message), []types.Type{gotype.Error}
		if keys[name] != nil {
			doc = "handles " + strings.Join(keys[name], " and ") + "."
		}
		if body := caseType(h, routes[name]); body != nil && name != "OnMessage" && name != "Serve" {
			params = append(params, variable("body", body))
		}
		switch {
		case name == "Serve", wrapped, blocks && name != "OnMessage":
			params[0], results = variable("ctx", placeholder("context", "Context")), []types.Type{h.Writer.Type, gotype.Error}
		case later:
			params[0] = variable("r", placeholder(gotype.Loop, "Reply", h.Writer.Type))
			doc += " It runs on the loop, and must not block. It owes one answer, now or later."
		default:
			doc += " It runs on the loop, and must not block."
		}
		p.declareMethod(h.Type, h.Pos(), name, doc, params, results...).codec = p.handlers[0].Traits
	}
}

// caseType returns the type of the value of a union's case, if the routes are for one case
// and that has anything in it.
func caseType(h *handler, routes []spec.Route) types.Type {
	if len(routes) != 1 || !h.RoutesByKey() {
		return nil
	}
	u := h.KeyUnion(h.In)
	if u == nil || u.Case(routes[0]) == nil {
		return nil
	}
	t := u.Case(routes[0]).Type()
	if fields, ok := t.Underlying().(*types.Struct); ok && fields.NumFields() == 0 {
		return nil
	}
	return t
}

// answersLater reports whether the spec has settings for requests that outlast a callback, and
// whether h's own methods show that those are meant to block and not to take a Reply.
func (p *pipeline) answersLater(h *handler) (later, blocks bool) {
	if !p.replies.InFlightPos.IsValid() && !p.replies.OrderPos.IsValid() && !p.replies.TimeoutPos.IsValid() {
		return false, false
	}
	names := []string{"OnMessage", "Serve"}
	for _, r := range h.Entry.Routes {
		names = append(names, r.Method.Value)
	}
	someTakes := func(path, typeName string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			f := h.Method(name)
			return f != nil && f.Signature().Params().Len() > 0 && gotype.Is(f.Signature().Params().At(0).Type(), path, typeName)
		})
	}
	return true, someTakes("context", "Context") && !someTakes(gotype.Loop, "Reply")
}

func messageParams(h *handler, message types.Type) []*types.Var {
	name := cmp.Or(builtin.OfMessage(message).Stub.Param, "msg")
	return []*types.Var{variable("c", placeholder(gotype.Loop, "Conn", h.Writer.Type)), variable(name, message)}
}
