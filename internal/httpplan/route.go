package httpplan

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// A Route is where the requests that match one pattern go. Without a Pattern it is a
// fallback, and takes those under its Prefix that match none.
type Route struct {
	// Call has no Method in a fallback with no default, which the router answers.
	Call
	Number  int // 0 for the fallback with no Prefix
	Pattern string
	Prefix  string
	Group   string         // the prefix of the group that a Pattern is in
	Subtree int            // the segments of a prefix, or of a pattern that takes all that is below it
	Pos     token.Position // of its key, or of its group's

	RPC     *RPC          // nil unless it is a method of gRPC
	Handler *plan.Handler // that has the method; for an RPC, the last one
	Message types.Type    // that comes out of its Branch
	Request []string      // the fields that lead from that to the request
	// HasContext is set if the message adds to the context of a method that blocks.
	HasContext bool

	Middleware       []*Middleware // the outermost first
	Timeout, MaxBody *spec.Policy  // that sets each, if any does
	Guards           []int         // a number for each stage and middleware, the same on every route
}

// Split returns the parts of the Pattern, of which the first two may be "".
func (r *Route) Split() (method, host, path string) { return splitPattern(r.Pattern) }

// An entry is a route of the spec.
type entry struct {
	spec.Route
	owner *plan.Draft
	call  plan.Call
}

// A routing is the making of a pipeline's routes.
type routing struct {
	*Pipeline
	p          *plan.Pipeline
	tree       *plan.Tree
	last       *plan.Draft
	guards     map[spec.Identity]int
	middleware map[*spec.Handler]*Middleware
}

// entries lists the routes of a handler and its delegates, as the spec orders them.
func entries(owners []*plan.Draft) (all []entry) {
	for _, d := range owners {
		for i, r := range d.Entry.Routes {
			all = append(all, entry{r, d, d.RouteCalls[i]})
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return a.Order - b.Order })
	return all
}

// route numbers the patterns from 1, then the methods of gRPC, and then the fallbacks of the groups.
func (h *Pipeline) route(p *plan.Pipeline, last *plan.Draft) {
	s := routing{h, p, last.Tree(), last, map[spec.Identity]int{}, map[*spec.Handler]*Middleware{}}
	for _, d := range s.tree.Owners {
		d.Router = &plan.Router{}
	}
	h.Routes = []*Route{nil}
	patterns := newPatternSet(last.Errors())
	var defaults []entry
	for _, e := range entries(s.tree.Owners) {
		if e.Default {
			defaults = append(defaults, e)
		} else if patterns.add(e.Key) {
			s.add(s.plan(&Route{Pattern: e.Key.Text, Pos: e.Key.Pos}, e, e.Policy.Chain()))
		}
	}
	s.addRPCs(patterns)
	s.addFallbacks(defaults)
	h.Mux, h.Groups = compile(h.Routes)
	s.checkStages()
	s.checkRepliesTimeout()
}

func (s routing) add(r *Route) {
	r.Number = len(s.Routes)
	s.Routes = append(s.Routes, r)
}

// plan fills in r, whose requests pass the policies on their way to e.
func (s routing) plan(r *Route, e entry, policies []*spec.Policy) *Route {
	var stages []spec.Handler
	for _, policy := range policies {
		stages = append(stages, slices.DeleteFunc(slices.Clone(policy.Use), s.refuseMiddleware)...)
		r.Group = policy.Prefix
		if policy.TimeoutPos.IsValid() {
			r.Timeout = policy
		}
		if policy.MaxBodyPos.IsValid() {
			r.MaxBody = policy
		}
	}
	for _, stage := range stages {
		r.Guards = append(r.Guards, s.guard(stage))
	}
	owner := cmp.Or(e.owner, s.last)
	var fits bool
	r.Handler, r.Call.Call = &owner.Handler, e.call
	if r.Branch, fits = s.tree.Branch(stages); fits {
		r.Message = s.p.Message(r.Branch)
		r.Request, fits = s.p.Traits.MessageIn(r.Message) // see checkStages
		r.HasContext = hasContext(r.Message)
	}
	if e.owner == nil {
		s.wrap(r, policies)
		return r
	}
	e.call.Branch = r.Branch
	if fits && s.tree.CheckTakes(owner, r.Method, e.Method.Pos, r.Branch) {
		r.Call = planCall(site{Draft: owner, pos: e.Method.Pos, pattern: r.Pattern, message: r.Message, response: owner.Writer.Type}, e.call)
	}
	owner.Router.Routes = append(owner.Router.Routes, plan.Route{Call: r.Call.Call})
	s.wrap(r, policies)
	return r
}

func (s routing) guard(entry spec.Handler) int {
	if _, known := s.guards[entry.Identity()]; !known {
		s.guards[entry.Identity()] = len(s.guards)
	}
	return s.guards[entry.Identity()]
}

// Under lists the numbers of the routes whose requests reach h, which is a delegate or the
// stage of a branch.
func (h *Pipeline) Under(handler *plan.Handler) []int {
	if h.under == nil {
		h.under = map[*plan.Handler][]int{}
		for _, r := range h.Routes {
			for _, on := range append(r.Branch.Stages(), r.Handler) {
				h.under[on] = append(h.under[on], r.Number)
			}
		}
	}
	return h.under[handler]
}

// SpeaksJSON reports whether any route is a typed one.
func (h *Pipeline) SpeaksJSON() bool {
	return slices.ContainsFunc(h.Routes, func(r *Route) bool { return r.Typed() })
}
