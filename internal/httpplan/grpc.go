package httpplan

import (
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/grpcplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// An RPC is the method of a gRPC service that a route leads to.
type RPC struct {
	grpcplan.Method
	Service *grpcplan.Service
	Entry   *grpcplan.Entry
	Hosts   []string // each has a catch-all that would come before the route, which has no host
}

// GoName returns the name of the method in Go, for one of the user's services.
func (r *RPC) GoName() string {
	for f := range r.Service.Server.Methods() { // get_order is GetOrder
		if spec.Fold(f.Name()) == spec.Fold(r.Name) {
			return f.Name()
		}
	}
	return r.Name
}

// addRPCs gives a route to each method of each service. They get consecutive numbers, in
// the order of the entries.
func (s routing) addRPCs(patterns *patternSet) {
	if s.last.Entry.GRPC == nil {
		return
	}
	if codec := s.p.Handlers[0]; !s.p.Traits.Multiplexes {
		s.last.Errors().Errorf(s.last.Entry.GRPC[0].Pos, "gRPC needs HTTP/2, which %s does not speak", codec.Label).
			Notef(codec.Pos(), "the codec is here").Hintf("write codec: http, which serves HTTP/1.1 too")
	}
	if writes := s.last.Writer.Type; !builtin.Response.Is(writes) {
		s.last.Errors().Errorf(s.last.Entry.GRPC[0].Pos, "a gRPC call is answered with an http1.Response, but the stage before it accepts %s", gotype.String(writes)).
			Hintf("make that stage's OnWrite take an http1.Response")
	}
	before := s.last.Errors().Len()
	s.GRPC = grpcplan.Plan(s.last)
	for _, e := range s.GRPC {
		if !s.checkPolicies(e) {
			continue
		}
		host, _ := e.Prefix()
		for _, service := range e.Served {
			s.checkNotBeside(e, service)
			for _, m := range service.Methods {
				if key := (spec.Value{Text: "POST " + host + service.Path(m), Pos: service.Pos}); patterns.add(key) {
					s.addRPC(key, &RPC{Method: m, Service: service, Entry: e})
				}
			}
		}
	}
	s.outrankCatchAlls(patterns)
	s.LacksRPCs = s.last.Errors().Len() > before || slices.ContainsFunc(s.last.Entry.GRPC, s.lacksState)
}

// outrankCatchAlls gives the methods that have no host to each host whose catch-all would take
// their paths. That never runs for a call, so it could only hide them.
func (s routing) outrankCatchAlls(patterns *patternSet) {
	hosts := map[string]bool{}
	for _, r := range s.Routes[1:] {
		if _, host, _ := r.Split(); host != "" {
			hosts[host] = true
		}
	}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		for _, r := range s.Routes[1:] {
			method, own, path := r.Split()
			if r.RPC != nil && own == "" && takesAnyService(patterns.match(method, host, path)) {
				r.RPC.Hosts = append(r.RPC.Hosts, host)
			}
		}
	}
}

// takesAnyService reports whether the path of a pattern or a prefix begins with no name.
func takesAnyService(pattern string) bool {
	first := firstSegment(pattern)
	return first == "" || first[0] == '{'
}

func (s routing) lacksState(g *spec.GRPC) bool {
	return slices.ContainsFunc(g.Services, func(service spec.State) bool { return s.last.State(service.Type) == nil })
}

// RPCs lists the routes that are methods of gRPC.
func (h *Pipeline) RPCs() []*Route {
	return slices.DeleteFunc(slices.Clone(h.Routes), func(r *Route) bool { return r.RPC == nil })
}

func (s routing) addRPC(key spec.Value, rpc *RPC) {
	call := plan.Call{Method: rpc.Name, Blocks: true, Adapter: "gRPC"}
	r := s.plan(&Route{Pattern: key.Text, Pos: key.Pos, RPC: rpc}, entry{call: call}, rpc.Entry.Policy.Chain())
	r.MaxBody = nil // max_message is its limit
	s.add(r)
}

// checkPolicies refuses the settings that would not apply to the calls of e.
func (s routing) checkPolicies(e *grpcplan.Entry) bool {
	errs := s.last.Errors()
	for _, p := range e.Policy.Chain() {
		if len(p.Middleware) > 0 {
			errs.Errorf(e.Pos, "gRPC calls cannot pass the net/http middleware %s", p.Middleware[0].Type.Name).
				Notef(p.Middleware[0].Type.Pos, "it is listed here").
				Hintf("move the middleware to a group of the other routes; guard the calls with a stage under use:, or an interceptor in Config.GRPC")
			return false
		}
		isWithin := func(route entry) bool { return slices.Contains(route.Policy.Chain(), p) }
		takesRest := p.OfHandler && s.last.Default != nil
		if p.MaxBodyPos.IsValid() && !takesRest && !slices.ContainsFunc(entries(s.tree.Owners), isWithin) {
			errs.Errorf(p.MaxBodyPos, "max_body would do nothing, as it does not limit a gRPC call").Once().
				Hintf("write grpc: {services: [...], max_message: SIZE}")
		}
	}
	return true
}

// checkNotBeside refuses a service that is listed outside a group which names it and has
// guards. The spec would read as if those covered its calls.
func (s routing) checkNotBeside(e *grpcplan.Entry, service *grpcplan.Service) {
	var passed []spec.Identity
	for _, p := range e.Policy.Chain() {
		for _, stage := range p.Use {
			passed = append(passed, stage.Identity())
		}
	}
	hasOtherGuard := func(p *spec.Policy) bool {
		return len(p.Middleware) > 0 || slices.ContainsFunc(p.Use, func(stage spec.Handler) bool { return !slices.Contains(passed, stage.Identity()) })
	}
	for _, group := range s.last.Entry.Policies {
		if firstSegment(group.Prefix) == service.Name && slices.ContainsFunc(group.Chain(), hasOtherGuard) {
			s.last.Errors().Errorf(service.Pos, "the calls of %s would not pass the guards of the group %q", service.Name, group.Prefix).
				Notef(group.Pos, "the group is here").
				Hintf("list the service under grpc: in that group; to guard only some methods, test r.Pattern() in the stage")
			return
		}
	}
}

// firstSegment returns that of the path in a pattern or a prefix, or "".
func firstSegment(pattern string) string {
	_, path, _ := strings.Cut(pattern, "/")
	first, _, _ := strings.Cut(path, "/")
	return first
}

// CatchesCalls reports whether r could be given the call of a gRPC method that does not
// exist, and would not refuse it. A route that names another service is meant for its calls.
func (h *Pipeline) CatchesCalls(r *Route) bool {
	if h.GRPC == nil || r.RPC != nil || r.Method == "" && r.Middleware == nil {
		return false
	}
	paths := r.Prefix
	if r.Pattern != "" {
		method, _, path := r.Split()
		if method != "" && method != "POST" {
			return false
		}
		paths = path
	}
	return takesAnyService(paths) ||
		slices.ContainsFunc(h.Routes, func(other *Route) bool { return other.RPC != nil && other.RPC.Service.Name == firstSegment(paths) })
}
