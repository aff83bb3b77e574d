// Package httpplan plans what a pipeline has because its codec speaks HTTP: routes
// that are patterns, typed routes, net/http handlers, and where a body is read.
//
// It serves every codec whose traits name that protocol, and knows no wire format.
// templates/http*.go writes its plans down.
package httpplan

import (
	"go/types"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Pipeline is HTTP's part of a plan.Pipeline.
type Pipeline struct {
	// Requests has, for each handler whose messages hold the request, the field
	// that does; "" if they are the request.
	Requests map[*plan.Handler]string
	// Collects is the last of those. A pending body is read before it runs.
	Collects *plan.Handler
	// Answers is where the codec's own responses start, if a stage must see them.
	Answers *plan.Writer
	Mux     *Mux // nil unless the routes are patterns
	// HasContext is set if the last handler's messages add to the context of a route that blocks.
	HasContext bool

	Calls   []Call // one for each pattern of Mux
	Default Call   // beside the patterns; it has no Method if there is none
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

func hasPatterns(entry spec.Handler) bool { return len(entry.Routes) > 0 && entry.RouteBy.Value == "" }

// CheckRoutes finds the mistakes in the patterns.
func (Planner) CheckRoutes(last *plan.Draft) {
	patterns := newPatternSet(last.Errors())
	for _, r := range last.Entry.Routes {
		if !r.Default {
			patterns.add(r.Key)
		}
	}
}

// Plan returns a *Pipeline.
func (Planner) Plan(p *plan.Pipeline, handlers []*plan.Draft) plan.Extension {
	last := handlers[len(handlers)-1]
	h := &Pipeline{Requests: map[*plan.Handler]string{}, HasContext: hasContext(last.In)}
	h.findRequests(p)
	h.findAnswers(p)
	switch {
	case !hasPatterns(last.Entry):
		checkOneWay(last)
	case h.Collects != p.Last():
		last.Errors().Errorf(last.Pos(), "the routes of %s are HTTP patterns, but %s does not hold the request", last.Label, gotype.String(last.In)).
			Hintf("embed http1.Request in it, or route by one of its own fields with route_by")
	default:
		h.route(last)
	}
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
	for _, w := range p.Writers[1:] {
		if builtin.Response.Is(w.Type) && !w.Handler.Decodes {
			h.Answers = w
		}
	}
	if h.Answers != nil {
		h.Answers.Conn = true
	}
}

// route makes the Router, whose keys are the patterns, and the Mux that matches them.
func (h *Pipeline) route(last *plan.Draft) {
	last.Router = &plan.Router{}
	patterns := newPatternSet(last.Errors())
	for i, r := range last.Entry.Routes {
		at := site{Draft: last, pos: r.Method.Pos, message: last.In, response: last.Writer.Type}
		if r.Default {
			last.SetDefault(i)
			h.Default = planCall(at, last.RouteCalls[i])
			continue
		}
		added := patterns.add(r.Key)
		if added {
			at.pattern = r.Key.Text
			last.Router.Routes = append(last.Router.Routes, plan.Route{Pattern: r.Key.Text, Call: last.RouteCalls[i]})
			h.Calls = append(h.Calls, planCall(at, last.RouteCalls[i]))
		}
	}
	if last.Default != nil && h.Default.Method == "" { // OnMessage or Serve
		h.Default = Call{Call: *last.Default}
	}
	h.Mux = patterns.compile()
}

var contextShape = shape.Shape{Params: []shape.Slot{shape.Context}, Results: []shape.Slot{shape.Context}}

func hasContext(message types.Type) bool {
	f := gotype.Method(message, "Context")
	return f != nil && contextShape.Fits(f)
}
