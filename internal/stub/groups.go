package stub

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// completeGroups completes the types of the last handler's groups, and all that guards its routes.
func (p *pipeline) completeGroups() {
	for _, policy := range p.last().Entry.Policies {
		p.messageAfter(policy)
		for _, m := range policy.Middleware {
			p.completeMiddleware(*m.Type)
		}
	}
	for _, entry := range p.last().Entry.Delegates {
		if h := p.attach(entry, true, p.last().In); h != nil && h.lacks != nil {
			p.describe(h.Type, "has some of the routes of %s.", p.place())
			p.completeLast(h)
		}
	}
}

// attach reads a handler that takes its place after the listed stages. It returns nil after an error.
func (p *pipeline) attach(entry spec.Handler, last bool, in types.Type) *handler {
	found := p.Draft(entry, []*plan.Draft{p.handlers[0].Draft}, last)
	if found == nil {
		return nil
	}
	h := &handler{Draft: found, last: last}
	p.read(h)
	h.In, h.Writer = in, p.last().Writer
	return h
}

// messageAfter returns what comes out of the stages of a policy, which may be nil. A new one
// passes on the type that it takes, and refuses every request until it is written.
func (p *pipeline) messageAfter(policy *spec.Policy) types.Type {
	if policy == nil {
		return p.last().In
	}
	if known := p.messages[policy]; known != nil {
		return known
	}
	message := p.messageAfter(policy.Within)
	for _, entry := range policy.Use {
		switch h := p.attach(entry, false, message); {
		case h == nil:
		case h.lacks != nil:
			p.describe(h.Type, "is a stage of some routes of %s.", p.place())
			p.declareOnMessage(h, message)
		case h.Stage && !h.Generic() && !types.Identical(h.Says(shape.SideIn), h.Says(shape.SideNext)):
			message = h.Says(shape.SideNext)
		}
	}
	p.messages[policy] = message
	return message
}

// routeNeeds returns the message that all the routes to a method have, and whether one has
// middleware, so that the method cannot run on the loop.
func (p *pipeline) routeNeeds(h *handler, routes []spec.Route) (message types.Type, wrapped bool) {
	message = h.In
	for i, r := range routes {
		if own := p.messageAfter(r.Policy); i == 0 {
			message = own
		} else if !types.Identical(message, own) {
			message = h.In
		}
		wrapped = wrapped || slices.ContainsFunc(r.Policy.Chain(), func(p *spec.Policy) bool { return p.Middleware != nil })
	}
	return message, wrapped
}

func (p *pipeline) completeMiddleware(ref spec.TypeRef) {
	if p.NamesFunc(ref) {
		return
	}
	if t := p.lacksAll(&ref, "is middleware. The server has one.", httpplan.Wrap); t != nil {
		handler := placeholder(netHTTP, "Handler")
		p.declareMethod(t, ref.Pos, httpplan.Wrap.Name, "is called at the start, once for each place where the spec lists it.",
			[]*types.Var{variable("next", handler)}, handler)
	}
}

const netHTTP = "net/http"

func returnsHandler(sig *types.Signature) bool {
	return sig.Results().Len() == 1 && gotype.Is(sig.Results().At(0).Type(), netHTTP, "Handler")
}

// refusingHandler is the body of a new Wrap.
func (w *writer) refusingHandler(text string) string {
	http := func(name string) string { return w.qualified(netHTTP, name) }
	return fmt.Sprintf("return %s(func(w %s, _ *%s) {\n%s(w, %q, %s)\n})",
		http("HandlerFunc"), http("ResponseWriter"), http("Request"), http("Error"), text, http("StatusNotImplemented"))
}
