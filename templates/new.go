package templates

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// newServer writes New. The handles that constructors take come first, then the
// state from wide to narrow, and last the listeners.
func (f *file) newServer() {
	s, logger := f.plan.Spec, f.v("config").Dot("Logger")
	f.declare(f.api("New")+" builds the server and its state. It opens nothing until Start or Run.",
		jen.Func().Id(f.api("New")).Params(f.v("config").Id(f.api("Config"))).Params(jen.Op("*").Id(f.api("Server")), jen.Error()).BlockFunc(func(g *jen.Group) {
			g.Add(logger).Op("=").Add(f.qual("cmp", "Or")).Call(logger, f.qual("log/slog", "Default").Call())
			g.Add(f.v("s")).Op(":=").Op("&").Id(f.api("Server")).Values(set("config", f.v("config")))
			g.Add(f.s("core")).Op("=").Add(f.gen("NewServer")).Call(f.gen("ServerConfig").Add(lines(
				set("Name", jen.Lit(s.Name.Value)),
				set("Logger", logger),
				set("BlockingWorkers", jen.Lit(s.Blocking.Workers)),
				set("BlockingQueue", jen.Lit(s.Blocking.Queue)),
				setSize("MaxBuffered", s.MaxBuffered),
				f.setDuration("QuietPeriod", s.Shutdown.QuietPeriod),
				f.setDuration("ShutdownTimeout", s.Shutdown.Timeout),
			)))
			if delay := s.Shutdown.DrainDelay; delay > 0 {
				g.Add(f.part("drain", "Delay")).Call(f.s("core"), f.duration(delay))
			}
			g.Line().Var().Add(f.v("err")).Error()
			for _, group := range f.plan.Groups {
				f.addGroup(g, group)
			}
			for _, c := range f.plan.Clients {
				f.addClient(g.Line(), c)
				for _, u := range c.Switchable {
					f.addUpgrade(g, "Client", c.Name, u)
				}
			}
			f.addBinders(g)
			f.addBridge(g)
			f.addState(g)
			for _, l := range f.plan.Listeners {
				g.Line()
				f.addListener(g, l)
			}
			f.addAdmin(g)
			f.keepClosers(g)
			g.Return(f.v("s"), jen.Nil())
		}))
}

func (f *file) checkErr(g *jen.Group) {
	g.If(f.v("err").Op("!=").Nil()).Block(jen.Return(jen.Nil(), f.v("err")))
}

func (f *file) addGroup(g *jen.Group, group *plan.Group) {
	add := "AddBoss"
	if group.Serves {
		add = "AddWorkers"
	}
	elements := []jen.Code{set("Name", jen.Lit(group.Name.Value)), f.threads(group)}
	if group.Inline != "" || group.Choose != nil {
		elements = append(elements, set("Choose", f.part("groups", "Chooser").Call(f.s(f.fields.choose[group]))))
	} else if group.Chooser != spec.ChooserAuto {
		elements = append(elements, set("Chooser", f.loop(gotype.Exported(string(group.Chooser)))))
	}
	elements = append(elements,
		set("IORatio", jen.Lit(group.IORatio)),
		setIf(group.Spin, "Spin", jen.True()),
		set("MaxPendingTasks", jen.Lit(group.MaxPendingTasks)),
		f.rejection(group),
	)
	if t := group.OSThread; t.Lock {
		elements = append(elements, set("OSThread", f.gen("OSThread").Values(
			set("Lock", jen.True()),
			setIf(t.Priority != 0, "Priority", jen.Lit(t.Priority)),
			setIf(len(t.CPUs) > 0, "CPUs", jen.Index().Int().ValuesFunc(func(g *jen.Group) {
				for _, cpu := range t.CPUs {
					g.Lit(cpu)
				}
			})),
		)))
	}
	g.List(f.s(f.fields.groups[group]), f.v("err")).Op("=").Add(f.s("core")).Dot(add).Call(f.givenGroup(group), f.gen("GroupConfig").Add(lines(elements...)))
	f.checkErr(g)
}

func (f *file) threads(group *plan.Group) jen.Code {
	t, override := group.Threads, f.v("config").Dot("Threads")
	switch {
	case t.Fixed > 0:
		return set("Threads", jen.Lit(t.Fixed))
	case t.PerCPU <= 1:
		return setIf(group.Overrides, "Threads", override)
	}
	count := jen.Lit(t.PerCPU).Op("*").Add(f.qual("runtime", "GOMAXPROCS")).Call(jen.Lit(0))
	if group.Overrides {
		count = f.qual("cmp", "Or").Call(override, count)
	}
	return set("Threads", count)
}

func (f *file) rejection(group *plan.Group) jen.Code {
	switch r := group.Rejection; {
	case group.Reject != nil: // through a closure, since the value is built later
		return set("Reject", f.part("groups", "Policy").Call(jen.Func().Params(f.v("l").Add(f.loop("Loop")), f.v("task").Func().Params()).Error().Block(
			jen.Return(f.s(f.fields.helpers[group.Reject]).Dot("Reject").Call(f.v("l"), f.v("task"))))))
	case r.Retries > 0:
		return set("Reject", f.part("groups", "Policy").Call(f.loop("BackOff").Call(jen.Lit(r.Retries), f.duration(r.Delay))))
	}
	return jen.Null()
}

func (f *file) choosers() {
	for _, g := range f.plan.Groups {
		if g.Choose == nil && g.Inline == "" {
			continue
		}
		name := f.fields.choose[g]
		group, peer := jen.Op("*").Add(f.loop("Group")), f.qual("net/netip", "AddrPort")
		if g.Choose != nil {
			f.declare(name+" picks the next loop. Its calls never overlap.",
				f.serverMethod(name).Params(f.v("g").Add(group), f.v("peer").Add(peer)).Int().Block(
					jen.Return(f.s(f.fields.helpers[g.Choose]).Dot("Choose").Call(f.v("g"), f.v("peer")))))
			continue
		}
		turn, operand := f.s(f.fields.turns[g]), g.Threads.Fixed
		if g.Inline == "&" {
			operand--
		}
		f.declare(name+" takes the loops in turn. The counter stays in range, so no overflow can make it skip one. Its calls never overlap.",
			f.serverMethod(name).Params(group, peer).Int().Block(
				f.v("n").Op(":=").Add(turn),
				jen.Add(turn).Op("=").Parens(f.v("n").Op("+").Lit(1)).Op(g.Inline).Lit(operand),
				jen.Return(f.v("n")),
			))
	}
}

func (f *file) addClient(s *jen.Statement, c *plan.Client) {
	s.Add(f.s(f.fields.clients[c])).Op("=")
	build := f.s(f.fields.pipelines[c.Pipeline].constructor)
	if c.Pool != nil {
		s.Add(f.newPool(c, build))
		return
	}
	s.Add(f.part("client", "New")).Call(f.s("core"), f.clientConfig(c), build)
}

func (f *file) clientConfig(c *plan.Client) jen.Code {
	return f.part("client", "Config").Add(lines(
		set("Name", jen.Lit(c.Name.Value)),
		f.setDuration("ConnectTimeout", c.ConnectTimeout),
		set("Options", f.connOptions(c.Options, c.Pipeline)),
		f.setTLS("Client", c.TLS, c.TLSField),
		setIf(c.Unframed != "", "Unframed", jen.Lit(c.Unframed)),
		setIf(c.Pipeline.Traits.StreamOnly, "StreamOnly", jen.Lit(c.Pipeline.Handlers[0].Label)),
	))
}

func (f *file) addState(g *jen.Group) {
	at := site{results: []jen.Code{jen.Nil()}}
	var perLoop []*plan.State
	var runners []jen.Code
	if len(f.plan.State) > 0 || len(f.helpers()) > 0 {
		g.Line()
	}
	f.newClosers(g)
	for _, s := range f.plan.State {
		if s.Scope == spec.ScopeLoop {
			perLoop = append(perLoop, s)
			g.Add(f.s(f.fields.state[s])).Op("=").Add(f.part("state", "NewLocals")).Types(f.typ(s.Type)).Call(f.s("core"))
		}
	}
	for _, s := range f.plan.State {
		if s.Scope == spec.ScopeServer {
			f.construct(g, at, f.s(f.fields.state[s]), &s.Value)
			f.addCloser(g, s, f.s(f.fields.state[s]))
		}
		if s.Runs {
			runners = append(runners, f.part("state", "Runner").Values(set("Name", jen.Lit(gotype.String(s.Type))), set("Run", f.s(f.fields.state[s]).Dot("Run"))))
		}
	}
	if len(runners) > 0 {
		g.Add(f.part("state", "AddRunners")).Call(f.s("core"), jen.List(runners...))
	}
	for _, v := range f.helpers() {
		f.construct(g, at, f.s(f.fields.helpers[v]), v)
	}
	for _, s := range perLoop {
		g.For(f.v("l").Op(":=").Range().Add(f.s(f.fields.state[s])).Dot("Loops").Call()).BlockFunc(func(g *jen.Group) {
			g.Var().Add(f.v("state"), f.held(&s.Value))
			f.construct(g, at, f.v("state"), &s.Value)
			f.addCloser(g, s, f.v("state"))
			g.Add(f.s(f.fields.state[s])).Dot("Set").Call(f.v("l"), address(f.v("state"), s.Pointer))
		})
		g.Add(f.returnOnError(f.v("err").Op(":=").Add(f.s(f.fields.state[s])).Dot("Err").Call(), jen.Nil()))
	}
}

func (f *file) addListener(g *jen.Group, l *plan.Listener) {
	o := l.Options
	elements := []jen.Code{
		set("Name", jen.Lit(l.Name.Value)),
		set("Address", f.qual("cmp", "Or").Call(f.v("config").Dot(l.Field), jen.Lit(specAddress(l)))),
		f.setUDP(l),
		setIf(l.Pipeline.OneWay(), "OneWay", jen.True()),
		setIf(l.Accepts != nil, "Boss", f.s(f.fields.groups[l.Accepts])),
		set("Workers", f.s(f.fields.groups[l.Workers])),
		setIf(o.Backlog > 0, "Backlog", jen.Lit(o.Backlog)),
		setIf(o.ReuseAddress, "ReuseAddress", jen.True()),
		setIf(o.ReusePort, "ReusePort", jen.True()),
		setIf(o.Mode != 0, "Mode", jen.Op(fmt.Sprintf("%O", uint32(o.Mode)))),
		set("ChildOptions", f.connOptions(l.ChildOptions, l.Pipeline)),
		f.setAdmit(l),
		f.setProxy(l),
		f.setTLS("Listener", l.TLS, l.TLSField),
		set("NewPipeline", f.s(f.fields.pipelines[l.Pipeline].constructor)),
	}
	for _, u := range l.Switchable {
		f.addUpgrade(g, "Listener", l.Name, u)
	}
	g.Add(f.v("err")).Op("=").Add(f.s("core")).Dot("AddListener").Call(f.gen("ListenerConfig").Add(lines(elements...)))
	f.checkErr(g)
}

func (f *file) setAdmit(l *plan.Listener) jen.Code {
	limit := l.Options.MaxConnections
	if limit == 0 && len(l.AcceptorMethods) == 0 {
		return jen.Null()
	}
	rules := []jen.Code{setIf(limit > 0, "MaxConnections", jen.Lit(limit))}
	for _, method := range l.AcceptorMethods {
		rules = append(rules, set(method, f.s(f.fields.helpers[l.Acceptor]).Dot(method)))
	}
	return set("Admit", jen.Op("&").Add(f.part("admit", "Rules")).Add(lines(rules...)))
}

func (f *file) setUDP(l *plan.Listener) jen.Code {
	if !l.UDP {
		return jen.Null()
	}
	return set("UDP", f.part("udp", "Listener").Values())
}

func (f *file) connOptions(o spec.ConnOptions, p *plan.Pipeline) jen.Code {
	var linger jen.Code = jen.Null()
	if o.Linger != nil {
		linger = set("Linger", jen.New(jen.Lit(int(o.Linger.Seconds())).Op("*").Add(f.qual("time", "Second"))))
	}
	return f.gen("ConnOptions").Add(lines(
		setIf(o.NoDelay, "NoDelay", jen.True()),
		f.setDuration("KeepAlive", o.KeepAlive),
		setSize("ReceiveBuffer", o.ReceiveBuffer),
		setSize("SendBuffer", o.SendBuffer),
		linger,
		f.setDuration("ReadIdle", o.ReadIdle),
		f.setDuration("WriteIdle", o.WriteIdle),
		f.setDuration("AllIdle", o.AllIdle),
		setSize("LowWatermark", o.LowWatermark),
		setSize("HighWatermark", o.HighWatermark),
		setIf(o.PauseOnUnwritable, "PauseOnUnwritable", jen.True()),
		setIf(o.PauseOnUnwritable && p.Traits.ReadAhead, "ReadAhead", jen.True()),
		setSize("MaxReadBuffer", o.MaxReadBuffer),
		setSize("MaxWriteBuffer", o.MaxWriteBuffer),
		f.setDuration("CloseTimeout", o.CloseTimeout),
	))
}
