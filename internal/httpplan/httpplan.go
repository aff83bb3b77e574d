// Package httpplan plans what a pipeline has because its codec speaks HTTP: routes
// that are patterns, typed routes, net/http handlers, and where a body is read.
//
// It serves every codec whose traits name that protocol, and knows no wire format.
// templates/http*.go writes its plans down.
package httpplan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/grpcplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Pipeline is HTTP's part of a plan.Pipeline.
type Pipeline struct {
	// Requests has, for each handler whose messages hold the request, the fields
	// that lead to it.
	Requests map[*plan.Handler][]string
	// Collects is the last of those in the list of handlers. A pending body is read before it runs.
	Collects *plan.Handler
	// Answers is where the codec's own responses start, if a stage must see them.
	Answers *plan.Writer
	// HasContext is set if the last handler's messages add to the context of a method that blocks.
	HasContext bool

	// The rest is empty unless the routes are patterns.
	Routes     []*Route // by number
	Mux        *Mux
	Groups     *Mux // of the prefixes of the fallbacks; nil if none has one
	Middleware []*Middleware
	GRPC       []*grpcplan.Entry
	LacksRPCs  bool // some are left out, for a mistake

	under map[*plan.Handler][]int
}

// Of returns HTTP's part of p, or nil if its codec does not speak HTTP.
func Of(p *plan.Pipeline) *Pipeline { return plan.ExtensionOf[*Pipeline](p) }

// Planner is the plan.RoutePlanner of HTTP.
type Planner struct{}

var _ plan.RoutePlanner = Planner{}

// Matches reports whether h is a codec of HTTP.
func (Planner) Matches(h *plan.Draft) bool { return h.Traits.Protocol == builtin.HTTP }

// RouteShapes takes routes for patterns, unless they have a route_by.
func (Planner) RouteShapes(entry spec.Handler) []plan.RouteShape {
	if !hasPatterns(entry) {
		return nil
	}
	return routeShapes
}

func hasPatterns(entry spec.Handler) bool { return entry.HasRoutes() && entry.RouteBy.Value == "" }

// CheckRoutes finds the mistakes in the patterns.
func (Planner) CheckRoutes(last *plan.Draft) {
	patterns := newPatternSet(last.Errors())
	var routes []spec.Route
	for _, part := range last.Entry.Parts() {
		routes = append(routes, part.Routes...)
	}
	slices.SortFunc(routes, func(a, b spec.Route) int { return a.Order - b.Order })
	for _, r := range routes {
		if !r.Default {
			patterns.add(r.Key)
		}
	}
	grpcplan.Plan(last)
}

// Plan returns a *Pipeline.
func (Planner) Plan(p *plan.Pipeline, handlers []*plan.Draft) plan.Extension {
	last := handlers[len(handlers)-1]
	h := &Pipeline{Requests: map[*plan.Handler][]string{}, HasContext: hasContext(last.In)}
	h.findRequests(p)
	switch {
	case !hasPatterns(last.Entry):
		checkOneWay(last)
	case h.Collects != p.Last():
		last.Errors().Errorf(last.Pos(), "the routes of %s are HTTP patterns, but %s does not hold the request", last.Label, gotype.String(last.In)).
			Hintf("embed http1.Request in it, or route by one of its own fields with route_by")
	default:
		h.route(p, last)
	}
	for _, b := range p.Branches {
		h.Requests[b.Stage], _ = p.Traits.MessageIn(b.Stage.In)
	}
	h.findAnswers(p)
	return h
}

func (h *Pipeline) findRequests(p *plan.Pipeline) {
	for _, handler := range p.Handlers[1:] {
		field, ok := p.Traits.MessageIn(handler.In)
		if ok && (handler.Stage || handler == p.Last()) {
			h.Requests[handler], h.Collects = field, handler
		}
	}
}

func (h *Pipeline) findAnswers(p *plan.Pipeline) {
	for w := p.Last().Writer; w.Next != nil && (w.ByRoute || !w.Handler.Decodes); w = w.Next {
		if builtin.Response.Is(w.Type) {
			h.Answers, w.Conn = w, true
			return
		}
	}
}

var contextShape = shape.Shape{Params: []shape.Slot{shape.Context}, Results: []shape.Slot{shape.Context}}

func hasContext(message types.Type) bool {
	f := gotype.Method(message, "Context")
	return f != nil && contextShape.Fits(f)
}
