package templates

import (
	"cmp"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// adminField is of the Server. Nothing in this file is written without admin.
const adminField = "admin"

func (f *file) metered() bool { return f.plan.Spec.Admin != nil }

func (f *file) admin(name string) *jen.Statement { return f.qual(gotype.Admin, name) }

func (f *file) adminDefault() string {
	a := f.plan.Spec.Admin
	return shown(a.Var("address"), cmp.Or(a.Address.Value, "off"))
}

func (f *file) adminConfig(g *jen.Group) {
	if !f.metered() {
		return
	}
	g.Add(gofile.Comments(plan.AdminAddr + ` is where the admin endpoints are served, or "off". With no host it is on loopback. Empty means ` +
		gofile.Plain(f.adminDefault()) + ".")).Id(plan.AdminAddr).String()
	g.Add(gofile.Comments(plan.MetricsRegistry + " has the server's metrics while it runs, and is what /metrics serves. " +
		"Nil serves them together with Prometheus's default registry.")).Id(plan.MetricsRegistry).Add(f.admin("Registry"))
}

func (f *file) declareAdmin(g *jen.Group) {
	if f.metered() {
		g.Id(adminField).Op("*").Add(f.admin("Server"))
	}
}

func (f *file) addAdmin(g *jen.Group) {
	if !f.metered() {
		return
	}
	a, address := f.plan.Spec.Admin, f.v("config").Dot(plan.AdminAddr)
	if a.Address.Value != "" {
		address = f.qual("cmp", "Or").Call(address, f.or(a.Var("address"), jen.Lit(a.Address.Value)))
	}
	g.Line().List(f.s(adminField), f.v("err")).Op("=").Add(f.admin("New")).Call(f.s("core"), f.admin("Options").Add(lines(
		set("Address", address),
		set("Registry", f.v("config").Dot(plan.MetricsRegistry)),
		setIf(a.Pprof, "Pprof", jen.True()),
		f.keys(a.Vars).duration("StallThreshold", "stall_threshold", a.StallThreshold),
		f.keys(a.Vars).source("StallText", "stall_threshold"),
		setIf(f.hasBridge(), "NetHTTP", f.s(bridgeField).Dot("Load")),
		setIf(f.hasGRPC(), "GRPC", f.s(grpcField).Dot("Load")),
		f.setChecks(),
	)))
	f.checkErr(g)
}

func (f *file) adminMethods() {
	if !f.metered() {
		return
	}
	f.declare(plan.AdminAddr+" returns the address of the admin endpoints, or nil if they are off or not started.",
		f.serverMethod(plan.AdminAddr).Params().Add(f.qual("net", "Addr")).Block(jen.Return(f.s(adminField).Dot("Addr").Call())))
	f.declare("Stats returns the figures that /metrics has. It never waits for a loop.",
		f.serverMethod("Stats").Params().Add(f.admin("Stats")).Block(jen.Return(f.s(adminField).Dot("Stats").Call())))
}

// adminFlag is an element of program.Flags.
func (f *file) adminFlag() jen.Code {
	if !f.metered() {
		return jen.Null()
	}
	return set("Admin", f.qual(gotype.Program, "Listener").Values(
		set("Default", jen.Lit(f.adminDefault())), set("Addr", jen.Op("&").Add(f.v("config")).Dot(plan.AdminAddr))))
}

func (p *pipeline) countMessage() jen.Code {
	if !p.metered() {
		return jen.Null()
	}
	return p.admin("CountMessage").Call(jen.Op("&").Add(p.m("scope")))
}

func (p *pipeline) commit(out jen.Code) *jen.Statement {
	if p.metered() {
		return p.admin("Commit").Call(jen.Op("&").Add(p.m("scope")), out)
	}
	return p.scope("Commit", out)
}
