package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/spec"
)

// A variedLimit is a timeout or a max_body that is a variable, and the routes that have it.
type variedLimit struct {
	field    string // of a Route
	variable *spec.Variable
	routes   []int
}

func variedLimits(h *httpplan.Pipeline) (limits []*variedLimit) {
	known := map[*spec.Variable]*variedLimit{}
	add := func(r *httpplan.Route, from *spec.Policy, field, key string) {
		if from == nil || from.Var(key) == nil {
			return
		}
		v := from.Var(key)
		if known[v] == nil {
			known[v] = &variedLimit{field: field, variable: v}
			limits = append(limits, known[v])
		}
		known[v].routes = append(known[v].routes, r.Number)
	}
	for _, r := range h.Routes {
		add(r, r.Timeout, "Timeout", "timeout")
		add(r, r.MaxBody, "MaxBody", "max_body")
	}
	return limits
}

// variedRouters lists the pipelines whose routers have a variable, so that the Server has a copy.
func (f *file) variedRouters() (varied []*pipeline) {
	for _, p := range f.plan.Pipelines() {
		if f.fields.pipelines[p].limits != nil {
			varied = append(varied, f.fields.pipelines[p])
		}
	}
	return varied
}

func (p *pipeline) routerInUse() jen.Code {
	if p.limits != nil {
		return p.s(p.ownRouter)
	}
	return jen.Op("&").Id(p.router)
}

// copyRouter follows the reading of the variables.
func (p *pipeline) copyRouter(g *jen.Group) {
	g.Add(p.s(p.ownRouter)).Op("=").Add(p.httpGen("Copy")).Call(jen.Op("&").Id(p.router))
	for _, l := range p.limits {
		g.For(jen.List(jen.Id("_"), p.v("route")).Op(":=").Range().Index().Int().Values(numbers(l.routes))).Block(
			p.s(p.ownRouter).Dot("Routes").Index(p.v("route")).Dot(l.field).Op("=").Add(p.variable(l.variable)))
	}
}
