package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/grpcplan"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// Nothing in this file is written without grpc:.
const (
	grpcField = "grpc" // of the Server
	rpcsField = "rpcs" // of a pipeline
)

// grpcNames are members of the Server, for one pipeline.
type grpcNames struct {
	rpcs     string // the field with its methods, in the order of their routes
	register string
}

func (f *file) grpcGen(name string) *jen.Statement { return f.qual(gotype.GRPCGen, name) }

func (f *file) hasGRPC() bool { return f.plan.Spec.GRPC() != nil }

func (p *pipeline) servesGRPC() bool { return p.HTTP != nil && p.HTTP.GRPC != nil }

func (f *file) grpcPipelines() (all []*pipeline) {
	for _, planned := range f.plan.Pipelines() {
		if p := f.fields.pipelines[planned]; p.servesGRPC() {
			all = append(all, p)
		}
	}
	return all
}

func (p *pipeline) initGRPC(base string, serverMembers gofile.Scope) {
	if p.servesGRPC() {
		p.members.Claim(rpcsField)
		p.grpc = grpcNames{serverMembers.Claim(base + "RPCs"), serverMembers.Claim("register" + gotype.Exported(p.Name))}
	}
}

func (f *file) grpcConfig(g *jen.Group) {
	if f.hasGRPC() {
		g.Add(gofile.Comments(plan.GRPCField + " has the interceptors and the stats handlers of the gRPC services.")).
			Id(plan.GRPCField).Add(f.qual(gotype.LoopGRPC, "Options"))
	}
}

func (f *file) rpcsType() jen.Code { return jen.Index().Op("*").Add(f.grpcGen("Method")) }

func (f *file) declareGRPC(g *jen.Group) {
	if f.hasGRPC() {
		g.Id(grpcField).Op("*").Add(f.grpcGen("Server"))
	}
	for _, p := range f.grpcPipelines() {
		g.Id(p.grpc.rpcs).Add(f.rpcsType())
	}
}

func (p *pipeline) declareRPCs(g *jen.Group) {
	if p.servesGRPC() {
		g.Id(rpcsField).Add(p.rpcsType())
	}
}

func (p *pipeline) wireRPCs(g *jen.Group) {
	if p.servesGRPC() {
		g.Add(p.m(rpcsField)).Op("=").Add(p.s(p.grpc.rpcs))
	}
}

// addGRPC follows the constructors of the state.
func (f *file) addGRPC(g *jen.Group) {
	if !f.hasGRPC() {
		return
	}
	g.Line().List(f.s(grpcField), f.v("err")).Op("=").Add(f.grpcGen("New")).Call(f.s("core"), f.v("config").Dot(plan.GRPCField))
	f.checkErr(g)
	for _, p := range f.grpcPipelines() {
		g.Add(f.v("err")).Op("=").Add(f.s(p.grpc.register)).Call()
		f.checkErr(g)
	}
}

// writeRegister writes the method that New calls for a pipeline's services.
func (p *pipeline) writeRegister() {
	if !p.servesGRPC() {
		return
	}
	var entries []jen.Code
	for _, e := range p.HTTP.GRPC {
		entries = append(entries, p.grpcEntry(e))
	}
	rpcs, err := p.s(p.grpc.rpcs), p.v("err")
	p.declare(p.grpc.register+" adds the gRPC services of "+gofile.Plain(p.Name)+". Their methods are in the order of their routes.",
		p.serverMethod(p.grpc.register).Params().Error().BlockFunc(func(g *jen.Group) {
			g.Add(p.v("services")).Op(":=").Add(p.s(grpcField)).Dot("Listener").Call(jen.Lit(p.Name))
			g.Add(p.v("entries")).Op(":=").Index().Add(p.grpcGen("Entry")).Values(entries...)
			g.For(jen.List(jen.Id("_"), p.v("entry")).Op(":=").Range().Add(p.v("entries"))).Block(
				jen.List(p.v("methods"), err).Op(":=").Add(p.v("services")).Dot("Add").Call(p.v("entry")),
				jen.If(jen.Add(err).Op("!=").Nil()).Block(jen.Return(err)),
				jen.Add(rpcs).Op("=").Append(rpcs, p.v("methods").Op("...")),
			)
			g.Return(jen.Nil())
		}))
}

func (p *pipeline) grpcEntry(e *grpcplan.Entry) jen.Code {
	var services, methods []jen.Code
	for _, s := range e.Served {
		services = append(services, p.grpcService(s))
		for _, m := range s.Methods {
			methods = append(methods, jen.Lit(s.Path(m)))
		}
	}
	return lines(
		p.keys(e.Vars).size("MaxMessage", "max_message", e.MaxMessage),
		set("Services", jen.Index().Add(p.grpcGen("Service")).Add(lines(services...))),
		setIf(methods != nil, "Methods", jen.Index().String().Add(lines(methods...))),
	)
}

func (p *pipeline) grpcService(s *grpcplan.Service) jen.Code {
	if s.State != nil {
		return jen.Values(set("Desc", jen.Op("&").Add(p.member(s.Package, s.Var))), set("Impl", address(p.s(p.fields.state[s.State]), s.State.Pointer)))
	}
	if s.Runtime != gotype.GRPCHealth {
		return p.qual(s.Runtime, s.Func).Call(p.v("services"))
	}
	args := []jen.Code{p.s("core"), p.v("services")}
	if checks := p.readyChecks(); checks != nil {
		args = append(args, jen.Index().Add(p.qual(s.Runtime, "Check")).Add(lines(checks...)).Op("..."))
	}
	return p.qual(s.Runtime, s.Func).Call(args...)
}

// setTranslator is an element of a router.
func (p *pipeline) setTranslator() jen.Code {
	if !p.servesGRPC() {
		return jen.Null()
	}
	return set("GRPC", p.grpcGen("Translator").Values())
}

// rpcCases has a clause for each service among the routes of a fork.
func (p *pipeline) rpcCases(routes []*httpplan.Route, site routeSite) (cases []routeCase) {
	var last *grpcplan.Service
	for _, r := range routes {
		if r.RPC == nil {
			continue
		}
		if r.RPC.Service != last {
			last = r.RPC.Service
			cases = append(cases, routeCase{body: jen.Comment("// " + last.Name).Line().Return(p.invokeRPC(r, site))})
		}
		clause := &cases[len(cases)-1]
		clause.routes = append(clause.routes, r.Number)
	}
	return cases
}

func (p *pipeline) invokeRPC(r *httpplan.Route, site routeSite) jen.Code {
	first := slices.IndexFunc(p.HTTP.Routes, func(r *httpplan.Route) bool { return r.RPC != nil })
	withContext := jen.Nil()
	if r.HasContext {
		withContext = p.v("msg").Dot("Context")
	}
	return p.m(rpcsField).Index(p.v("route").Op("-").Lit(first)).Dot("Serve").Call(site.conn, site.request, withContext)
}

// refuseUnknownCalls keeps the call of a method that does not exist from the routes that take any path.
func (p *pipeline) refuseUnknownCalls(g *jen.Group, routes []*httpplan.Route, site routeSite) {
	var catching []int
	for _, r := range routes {
		if p.HTTP.CatchesCalls(r) {
			catching = append(catching, r.Number)
		}
	}
	if catching != nil {
		g.Switch(p.v("route")).Block(jen.Case(numbers(catching)).Block(
			jen.Comment("// A gRPC client is told that there is no such method."),
			jen.If(p.grpcGen("IsCall").Call(site.request)).Block(jen.Return(p.httpGen("Unrouted").Call(site.request)))))
	}
}
