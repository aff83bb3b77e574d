package httpplan

import (
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Middleware is one entry of a middleware: in the spec. All its routes share it.
type Middleware struct{ *plan.Shared }

var netHandler = []shape.Slot{shape.Named(netHTTP, "Handler")}

// Wrap is the method of a type that is middleware. A function has its signature.
var Wrap = shape.Shape{Name: "Wrap", Text: "(next http.Handler) http.Handler", Params: netHandler, Results: netHandler}

// wrap gives r the middleware of the policies. A method on the loop cannot have any.
func (s routing) wrap(r *Route, policies []*spec.Policy) {
	for _, policy := range policies {
		for i := range policy.Middleware {
			m := s.middlewareOf(&policy.Middleware[i])
			switch {
			case m == nil:
			case r.Method != "" && !r.Blocks:
				s.last.Errors().Errorf(r.Pos, "%s.%s runs on the loop, where the middleware %s cannot", r.Handler.Label, r.Method, m.Label).
					Notef(policy.Middleware[i].Type.Pos, "it is listed here").
					Hintf("have the method take a context.Context first, move the route out of the middleware's group, or guard it with a stage under use:")
				return
			case !builtin.Response.Is(r.Handler.Writer.Type):
				s.last.Errors().Errorf(policy.Middleware[i].Type.Pos, "middleware answers with an http1.Response, but the stage before it accepts %s", gotype.String(r.Handler.Writer.Type)).
					Once().Hintf("make that stage's OnWrite take an http1.Response")
			default:
				r.Middleware, r.Guards = append(r.Middleware, m), append(r.Guards, s.guard(policy.Middleware[i]))
			}
		}
	}
}

func (s routing) middlewareOf(entry *spec.Handler) *Middleware {
	m, known := s.middleware[entry]
	if known {
		return m
	}
	if shared := s.tree.Shared(*entry, "middleware", Wrap); shared != nil {
		m = &Middleware{shared}
		s.Middleware = append(s.Middleware, m)
	}
	s.middleware[entry] = m
	return m
}

// refuseMiddleware reports whether an entry of use is middleware, with an error if so.
func (s routing) refuseMiddleware(entry spec.Handler) bool {
	mistaken := s.tree.IsShared(entry, Wrap)
	if mistaken {
		s.last.Errors().Errorf(entry.Type.Pos, "%s is net/http middleware, and no stage", entry.Type.Name).Once().Hintf("list it under middleware:")
	}
	return mistaken
}

// checkStages refuses a stage of use that could not do its work there.
func (s routing) checkStages() {
	errs := s.last.Errors()
	for _, b := range s.p.Branches {
		h := b.Stage
		if _, holds := s.p.Traits.MessageIn(s.p.Message(b)); !holds && h.Stage {
			errs.Errorf(h.Pos(), "%s yields %s, which does not hold the request", h.Label, gotype.String(s.p.Message(b))).
				Hintf("embed http1.Request in it")
		}
		if builtin.OfType(h.Type).Preflights && !slices.ContainsFunc(s.Under(h), s.takesPreflights) {
			errs.Errorf(h.Pos(), "%s would never see a browser's preflight, which is an OPTIONS request that these routes do not take", h.Label).
				Hintf("list it among the handlers, or in the use of a group that has a prefix of its own")
		}
		before := slices.Concat(s.p.Handlers, b.Within.Stages())
		if i := slices.IndexFunc(before, func(other *plan.Handler) bool { return h.Entry.Type == nil && other.Label == h.Label }); i >= 0 {
			errs.Errorf(h.Pos(), "these routes would pass %s twice", h.Label).Notef(before[i].Pos(), "it is here too").
				Hintf("remove one of them; for other settings, give each group its own")
		}
	}
}

func (s routing) takesPreflights(route int) bool {
	pattern := s.Routes[route].Pattern
	if pattern == "" {
		return true
	}
	method, _, _ := splitPattern(pattern)
	return method == "" || method == "OPTIONS"
}

// checkRepliesTimeout refuses a second deadline, or one that some routes would not have.
func (s routing) checkRepliesTimeout() {
	pos := s.tree.Replies.TimeoutPos
	if !pos.IsValid() {
		return
	}
	if calls := s.last.Entry.GRPC; calls != nil {
		s.last.Errors().Errorf(pos, "replies.timeout would not apply to gRPC calls").Notef(calls[0].Pos, "the services are here").
			Hintf("move this timeout to the last handler, where it is the default for every route and call, or to a group")
		return
	}
	i := slices.IndexFunc(s.last.Entry.Policies, func(p *spec.Policy) bool { return p.TimeoutPos.IsValid() || p.Middleware != nil })
	if i >= 0 {
		s.last.Errors().Errorf(pos, "replies.timeout cannot be combined with the timeout or the middleware of routes").
			Notef(s.last.Entry.Policies[i].Pos, "these have one").Hintf("move this timeout to the last handler, beside its routes, where it is the default for them all")
	}
}
