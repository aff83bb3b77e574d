package vet

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// rpcsOf lists the routes of the pipelines that are methods of gRPC. Any pipeline may be nil.
func rpcsOf(pipelines ...*plan.Pipeline) (routes []*httpplan.Route) {
	for _, p := range pipelines {
		if p != nil && httpplan.Of(p) != nil {
			routes = append(routes, httpplan.Of(p).RPCs()...)
		}
	}
	return routes
}

// knowsRPCs reports whether the plan has the routes of every grpc:, which the spec does not spell out.
func (c *checker) knowsRPCs() bool {
	known := 0
	for _, p := range c.plan.Pipelines() {
		if h := httpplan.Of(p); h != nil && !h.LacksRPCs {
			known += len(h.GRPC)
		}
	}
	return known == len(c.plan.Spec.GRPC())
}

// addRPCs adds those of a listener, and adds them to what is behind each of their stages.
func (m *routeMap) addRPCs(l *plan.Listener, behind map[spec.Identity]routeSet, unmatched int) {
	pipelines := []*plan.Pipeline{l.Pipeline}
	for _, u := range l.Switchable {
		pipelines = append(pipelines, u.Pipeline)
	}
	for _, r := range rpcsOf(pipelines...) {
		i := len(m.routes)
		m.routes = append(m.routes, route{r.Pattern, r.Pos})
		for _, stage := range r.Branch.Stages() {
			id := stage.Entry.Identity()
			behind[id] = behind[id].with(i).with(unmatched)
		}
	}
}

func (c *checker) isService(v plan.Built) bool {
	return slices.ContainsFunc(c.plan.State, func(s *plan.State) bool { return s.Service && &s.Value == v.Value })
}

// onlyNamesService reports whether an embedded field of v is an XServer or an UnsafeXServer,
// none of whose calls go through the field. It may then be nil, as with grpc-go.
func (c *checker) onlyNamesService(v plan.Built, field *types.Var) bool {
	server, ok := field.Type().Underlying().(*types.Interface)
	if !ok || !c.isService(v) || !strings.HasSuffix(field.Name(), "Server") {
		return false
	}
	for want := range server.Methods() {
		if want.Exported() && c.method(v.Type, want.Name()) == want.Origin() {
			return false
		}
	}
	return true
}

// likeRPC matches a text that has the name of a service or of a method.
var likeRPC = regexp.MustCompile(`\w\.[A-Z]|/[A-Z]`)

// healthAsksReady reports whether gRPC's health service asks the state, as /readyz does.
func (c *checker) healthAsksReady() bool {
	return slices.ContainsFunc(c.plan.Spec.GRPC(), func(g *spec.GRPC) bool { return g.Health.IsValid() })
}
