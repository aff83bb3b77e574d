package templates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// serverFields names the unexported members of the generated Server.
type serverFields struct {
	groups    map[*plan.Group]string
	turns     map[*plan.Group]string // of inline choosers
	choose    map[*plan.Group]string // methods
	helpers   map[*plan.Value]string
	state     map[*plan.State]string
	clients   map[*plan.Client]string
	switchers map[*plan.Upgrade]string
	pipelines map[*plan.Pipeline]*pipeline
	binders   map[*plan.Listener]string
}

// s is a member of the Server.
func (f *file) s(name string) *jen.Statement { return f.v("s").Dot(name) }

func (f *file) serverMethod(name string) *jen.Statement {
	return jen.Func().Params(f.v("s").Op("*").Id(f.api("Server"))).Id(name)
}

// helpers lists the values that the server has one of, other than state.
func (f *file) helpers() (values []*plan.Value) {
	for _, g := range f.plan.Groups {
		values = append(values, g.Choose, g.Reject)
	}
	for _, l := range f.plan.Listeners {
		values = append(values, l.Acceptor)
	}
	for _, s := range f.plan.Shared {
		values = append(values, s.Value)
	}
	return slices.DeleteFunc(values, func(v *plan.Value) bool { return v == nil })
}

func (f *file) nameFields() (pipelines []*pipeline) {
	f.fields = serverFields{
		map[*plan.Group]string{}, map[*plan.Group]string{}, map[*plan.Group]string{}, map[*plan.Value]string{},
		map[*plan.State]string{}, map[*plan.Client]string{}, map[*plan.Upgrade]string{}, map[*plan.Pipeline]*pipeline{},
		map[*plan.Listener]string{},
	}
	members := gofile.NewScope("core", "config", bridgeField)
	if f.metered() {
		members.Claim(adminField)
	}
	if f.hasGRPC() {
		members.Claim(grpcField)
	}
	f.nameVariables(members)
	for _, g := range f.plan.Groups {
		name := gotype.Unexported(g.Name.Value)
		f.fields.groups[g] = members.Claim(name + "Group")
		f.fields.turns[g] = members.Claim(name + "Turn")
		f.fields.choose[g] = members.Claim("choose" + gotype.Exported(g.Name.Value))
	}
	for _, v := range f.helpers() {
		f.fields.helpers[v] = members.Claim(gotype.Unexported(v.Type.Obj().Name()))
	}
	for _, c := range f.plan.Common {
		f.fields.helpers[c.Value] = members.Claim(gotype.Unexported(c.Type.Obj().Name()))
	}
	for _, s := range f.plan.State {
		f.fields.state[s] = members.Claim(gotype.Unexported(s.Type.Obj().Name()))
	}
	add := func(p *plan.Pipeline, from origin) {
		f.fields.pipelines[p] = f.newPipeline(p, from, members)
		pipelines = append(pipelines, f.fields.pipelines[p])
	}
	addUpgrades := func(upgrades []*plan.Upgrade) {
		for _, u := range upgrades {
			f.fields.switchers[u] = members.Claim(gotype.Unexported(u.Pipeline.Name) + "Switcher")
			add(u.Pipeline, switched)
		}
	}
	for _, l := range f.plan.Listeners {
		f.fields.binders[l] = members.Claim(gotype.Unexported(l.Name.Value) + "Binder")
		add(l.Pipeline, accepted)
		addUpgrades(l.Switchable)
	}
	for _, c := range f.plan.Clients {
		f.fields.clients[c] = members.Claim(gotype.Unexported(c.Name.Value) + clientHandle(c))
		add(c.Pipeline, dialed)
		addUpgrades(c.Switchable)
	}
	return pipelines
}

func (f *file) overridesThreads() bool {
	return slices.ContainsFunc(f.plan.Groups, func(g *plan.Group) bool { return g.Overrides })
}

func specAddress(l *plan.Listener) string {
	return shown(l.Var("address"), l.FullAddress())
}

func (f *file) config() {
	f.declare(f.api("Config")+" is what differs between deployments, and what the constructors need.",
		jen.Type().Id(f.api("Config")).StructFunc(func(g *jen.Group) {
			for _, l := range f.plan.Listeners {
				g.Add(gofile.Comments(fmt.Sprintf("%s is where listener %s binds. Empty means %s.", l.Field, gofile.Plain(l.Name.Value), gofile.Plain(specAddress(l))))).
					Id(l.Field).String()
				f.proxyField(g, l)
				f.tlsField(g, l.TLS, l.TLSField, "listener "+gofile.Plain(l.Name.Value))
			}
			for _, c := range f.plan.Clients {
				f.tlsField(g, c.TLS, c.TLSField, "client "+gofile.Plain(c.Name.Value))
			}
			for _, u := range f.plan.Upgrades() {
				f.tlsField(g, u.TLS, u.TLSField, "upgrade "+gofile.Plain(u.Pipeline.Name))
			}
			if f.overridesThreads() {
				g.Add(gofile.Comments("Threads is the number of loops in each worker group whose size the spec leaves open. 0 leaves it to the spec.")).
					Id("Threads").Int()
			}
			f.groupFields(g)
			f.adminConfig(g)
			f.grpcConfig(g)
			f.variablesConfig(g)
			g.Add(gofile.Comments("Logger takes the server's log. Nil means slog.Default().")).Id("Logger").Op("*").Add(f.qual("log/slog", "Logger"))
			for _, p := range f.plan.Params {
				var users []string
				for _, user := range p.Users {
					users = append(users, user.Pkg().Name()+"."+user.Name())
				}
				g.Add(gofile.Comments(p.Field + " is given to " + strings.Join(users, " and ") + ".")).Id(p.Field).Add(f.typ(p.Type))
			}
		}))
}

// clientHandle names the type of package loop by which programs use c.
func clientHandle(c *plan.Client) string {
	if c.Pool != nil {
		return "Pool"
	}
	return "Dialer"
}

func (f *file) clientType(c *plan.Client) *jen.Statement {
	if c.Pool != nil {
		return f.loop("Pool").Types(f.typ(c.Pool.Req), f.typ(c.Pool.Rep))
	}
	last := c.Pipeline.Last()
	return f.loop("Dialer").Types(f.held(&last.Value), f.typ(last.Writer.Type))
}

func (f *file) server() {
	f.declare(f.api("Server")+" is the "+gofile.Plain(f.plan.Spec.Name.Value)+" server.", jen.Type().Id(f.api("Server")).StructFunc(func(g *jen.Group) {
		g.Id("core").Op("*").Add(f.gen("Server"))
		g.Id("config").Id(f.api("Config"))
		f.declareVariables(g)
		f.declareAdmin(g)
		f.declareBridge(g, f.hasBridge())
		f.declareGRPC(g)
		for _, group := range f.plan.Groups {
			g.Id(f.fields.groups[group]).Op("*").Add(f.loop("Group"))
			if group.Inline != "" {
				g.Id(f.fields.turns[group]).Int()
			}
		}
		for _, c := range f.plan.Clients {
			g.Id(f.fields.clients[c]).Add(f.clientType(c))
		}
		for _, l := range f.plan.Listeners {
			g.Id(f.fields.binders[l]).Add(f.loop("Binder"))
		}
		for _, u := range f.plan.Upgrades() {
			g.Id(f.fields.switchers[u]).Add(f.switcherType(u))
		}
		for _, s := range f.plan.State {
			switch s.Scope {
			case spec.ScopeServer:
				g.Id(f.fields.state[s]).Add(f.held(&s.Value))
			case spec.ScopeLoop:
				g.Id(f.fields.state[s]).Op("*").Add(f.part("state", "Locals")).Types(f.typ(s.Type))
			}
		}
		for _, v := range f.helpers() {
			g.Id(f.fields.helpers[v]).Add(f.held(v))
		}
		for _, c := range f.plan.Common {
			g.Id(f.fields.helpers[c.Value]).Add(f.held(c.Value))
		}
	}))
}

func (f *file) lifeCycle() {
	ctx := f.v("ctx").Add(f.qual("context", "Context"))
	forward := func(method string, args ...jen.Code) jen.Code {
		return jen.Return(f.s("core").Dot(method).Call(args...))
	}
	f.declare("Run starts the server, and shuts it down gracefully when ctx ends. It returns when the server has stopped, with nil if all went well.",
		f.serverMethod("Run").Params(ctx).Error().Block(forward("Run", f.v("ctx"))))
	f.declare("Start binds the listeners and returns. If it fails, it has undone everything. A server starts once.",
		f.serverMethod("Start").Params().Error().Block(forward("Start")))
	for i, l := range f.plan.Listeners {
		f.declare(fmt.Sprintf("%s returns the address that listener %s was bound to at the start. It is nil before that, and for the address none.", l.Field, gofile.Plain(l.Name.Value)),
			f.serverMethod(l.Field).Params().Add(f.qual("net", "Addr")).Block(forward("Addr", jen.Lit(i))))
		f.bindMethod(l)
	}
	f.declare("Shutdown stops accepting, lets the connections finish what they have, and waits for the server to stop. "+
		"What is left is aborted when ctx or the spec's timeout ends. From a handler, a task or awaited work, it does not wait.",
		f.serverMethod("Shutdown").Params(ctx).Error().Block(forward("Shutdown", f.v("ctx"))))
	f.declare("Done returns a channel that is closed when the server has stopped.",
		f.serverMethod("Done").Params().Op("<-").Chan().Struct().Block(forward("Done")))
	for _, g := range f.plan.Groups {
		f.declare(fmt.Sprintf("%s returns the loops of group %s.", g.Method, gofile.Plain(g.Name.Value)),
			f.serverMethod(g.Method).Params().Op("*").Add(f.loop("Group")).Block(jen.Return(f.s(f.fields.groups[g]))))
	}
	for _, c := range f.plan.Clients {
		f.declare(fmt.Sprintf("%s returns the %s of client %s.", c.Method, strings.ToLower(clientHandle(c)), gofile.Plain(c.Name.Value)),
			f.serverMethod(c.Method).Params().Add(f.clientType(c)).Block(jen.Return(f.s(f.fields.clients[c]))))
		f.switcherMethods(c)
	}
}

func (f *file) main() {
	program := func(name string) *jen.Statement { return f.qual(gotype.Program, name) }
	field := func(name string) jen.Code { return jen.Op("&").Add(f.v("config")).Dot(name) }
	var listeners []jen.Code
	for _, l := range f.plan.Listeners {
		listeners = append(listeners, jen.Values(set("Name", jen.Lit(l.Name.Value)), set("Default", jen.Lit(specAddress(l))), set("Addr", field(l.Field))))
	}
	f.declare(f.api("Main")+" is the whole of a program: it parses the command line, with any flags that the program has defined, "+
		"lets each configure complete the Config, and serves until SIGINT or SIGTERM. "+
		"It returns after a graceful stop, and exits on an error or a second signal.",
		jen.Func().Id(f.api("Main")).Params(f.v("configure").Op("...").Func().Params(jen.Op("*").Id(f.api("Config"))).Error()).Block(
			jen.Var().Add(f.v("config")).Id(f.api("Config")),
			f.v("flags").Op(":=").Add(program("Flags")).Add(lines(
				setIf(len(listeners) > 0, "Listeners", jen.Index().Add(program("Listener")).Add(lines(listeners...))),
				setIf(f.overridesThreads(), "Threads", field("Threads")),
				f.adminFlag(),
				f.variablesFlag(),
			)),
			program("Main").Call(f.v("flags"), jen.Func().Params().Params(program("Server"), jen.Error()).Block(
				jen.For(jen.List(jen.Id("_"), f.v("f")).Op(":=").Range().Add(f.v("configure"))).Block(
					f.returnOnError(f.v("err").Op(":=").Add(f.v("f")).Call(jen.Op("&").Add(f.v("config"))), jen.Nil()),
				),
				f.v("config").Dot("Logger").Op("=").Add(program("Logger")).Call(f.v("config").Dot("Logger")),
				jen.Return(jen.Id(f.api("New")).Call(f.v("config"))),
			)),
		))
}
