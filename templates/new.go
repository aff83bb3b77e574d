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
			f.checkJSON(g)
			g.Add(logger).Op("=").Add(f.qual("cmp", "Or")).Call(logger, f.qual("log/slog", "Default").Call())
			g.Add(f.v("s")).Op(":=").Op("&").Id(f.api("Server")).Values(set("config", f.v("config")))
			f.callReadVariables(g)
			blocking, shutdown := f.keys(s.Blocking.Vars), f.keys(s.Shutdown.Vars)
			g.Add(f.s("core")).Op("=").Add(f.gen("NewServer")).Call(f.gen("ServerConfig").Add(lines(
				set("Name", jen.Lit(s.Name.Value)),
				set("Logger", logger),
				blocking.count("BlockingWorkers", "workers", s.Blocking.Workers),
				blocking.count("BlockingQueue", "queue", s.Blocking.Queue),
				f.setMaxBuffered(),
				shutdown.duration("QuietPeriod", "quiet_period", s.Shutdown.QuietPeriod),
				shutdown.duration("ShutdownTimeout", "timeout", s.Shutdown.Timeout),
				f.setRedact(),
			)))
			f.addDrainDelay(g)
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
			f.addCommon(g)
			f.addState(g)
			f.addMiddleware(g)
			f.addGRPC(g)
			for _, l := range f.plan.Listeners {
				g.Line()
				f.addListener(g, l)
			}
			f.addAdmin(g)
			f.keepClosers(g)
			g.Return(f.v("s"), jen.Nil())
		}))
}

func (f *file) setMaxBuffered() jen.Code {
	if v := f.plan.Spec.Var("max_buffered"); v != nil {
		return set("MaxBuffered", jen.Int64().Call(f.variable(v)))
	}
	return setSize("MaxBuffered", f.plan.Spec.MaxBuffered)
}

func (f *file) addDrainDelay(g *jen.Group) {
	s := f.plan.Spec.Shutdown
	if v := s.Var("drain_delay"); v != nil {
		g.If(f.variable(v).Op(">").Lit(0)).Block(f.part("drain", "Delay").Call(f.s("core"), f.variable(v)))
	} else if s.DrainDelay > 0 {
		g.Add(f.part("drain", "Delay")).Call(f.s("core"), f.duration(s.DrainDelay))
	}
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
		f.keys(group.Vars).count("IORatio", "io_ratio", group.IORatio),
		setIf(group.Spin, "Spin", jen.True()),
		f.keys(group.Vars).count("MaxPendingTasks", "max_pending_tasks", group.MaxPendingTasks),
		f.rejection(group),
	)
	if t := group.OSThread; t.Lock {
		elements = append(elements, set("OSThread", f.gen("OSThread").Values(
			set("Lock", jen.True()),
			f.keys(t.Vars).count("Priority", "priority", t.Priority),
			setIf(len(t.CPUs) > 0, "CPUs", jen.Index().Int().ValuesFunc(func(g *jen.Group) {
				for i, cpu := range t.CPUs {
					g.Add(f.or(t.Item("cpus", i), jen.Lit(cpu)))
				}
			})),
		)))
	}
	g.List(f.s(f.fields.groups[group]), f.v("err")).Op("=").Add(f.s("core")).Dot(add).Call(f.givenGroup(group), f.gen("GroupConfig").Add(lines(elements...)))
	f.checkErr(g)
}

func (f *file) threads(group *plan.Group) jen.Code {
	t, override := group.Threads, f.v("config").Dot("Threads")
	switch v := group.Var("threads"); {
	case v != nil && group.Overrides:
		return set("Threads", f.qual("cmp", "Or").Call(override, f.variable(v)))
	case v != nil:
		return set("Threads", f.variable(v))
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
		return set("Reject", f.part("groups", "Policy").Call(f.loop("BackOff").Call(f.or(r.Var("retries"), jen.Lit(r.Retries)), f.or(r.Var("delay"), f.duration(r.Delay)))))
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
		f.keys(c.Vars).duration("ConnectTimeout", "connect_timeout", c.ConnectTimeout),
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
		set("Address", f.qual("cmp", "Or").Call(f.v("config").Dot(l.Field), f.or(l.Var("address"), jen.Lit(specAddress(l))))),
		f.setUDP(l),
		setIf(l.Pipeline.OneWay(), "OneWay", jen.True()),
		setIf(l.Accepts != nil, "Boss", f.s(f.fields.groups[l.Accepts])),
		set("Workers", f.s(f.fields.groups[l.Workers])),
		f.keys(o.Vars).count("Backlog", "backlog", o.Backlog),
		setIf(o.ReuseAddress, "ReuseAddress", jen.True()),
		setIf(o.ReusePort, "ReusePort", jen.True()),
		f.keys(o.Vars).set("Mode", o.Var("mode"), setIf(o.Mode != 0, "Mode", jen.Op(fmt.Sprintf("%O", uint32(o.Mode))))),
		set("ChildOptions", f.connOptions(l.ChildOptions, l.Pipeline)),
		f.setAdmit(l),
		f.setProxy(l),
		f.setTLS("Listener", l.TLS, l.TLSField),
		set("NewPipeline", f.s(f.fields.pipelines[l.Pipeline].accepts)),
	}
	for _, u := range l.Switchable {
		f.addUpgrade(g, "Listener", l.Name, u)
	}
	g.Add(f.v("err")).Op("=").Add(f.s("core")).Dot("AddListener").Call(f.gen("ListenerConfig").Add(lines(elements...)))
	f.checkErr(g)
}

func (f *file) setAdmit(l *plan.Listener) jen.Code {
	limit := l.Options.MaxConnections
	if limit == 0 && l.Options.Var("max_connections") == nil && len(l.AcceptorMethods) == 0 {
		return jen.Null()
	}
	rules := []jen.Code{f.keys(l.Options.Vars).count("MaxConnections", "max_connections", limit)}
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
	if v := o.Var("linger"); v != nil {
		linger = set("Linger", jen.New(f.variable(v)))
	}
	k := f.keys(o.Vars)
	return f.gen("ConnOptions").Add(lines(
		setIf(o.NoDelay, "NoDelay", jen.True()),
		k.duration("KeepAlive", "keep_alive", o.KeepAlive),
		k.size("ReceiveBuffer", "receive_buffer", o.ReceiveBuffer),
		k.size("SendBuffer", "send_buffer", o.SendBuffer),
		linger,
		k.duration("ReadIdle", "read_idle", o.ReadIdle),
		k.duration("WriteIdle", "write_idle", o.WriteIdle),
		k.duration("AllIdle", "all_idle", o.AllIdle),
		k.set("LowWatermark", o.Item("write_watermarks", 0), setSize("LowWatermark", o.LowWatermark)),
		k.set("HighWatermark", o.Item("write_watermarks", 1), setSize("HighWatermark", o.HighWatermark)),
		setIf(o.PauseOnUnwritable, "PauseOnUnwritable", jen.True()),
		setIf(o.PauseOnUnwritable && p.Traits.ReadAhead, "ReadAhead", jen.True()),
		k.size("MaxReadBuffer", "max_read_buffer", o.MaxReadBuffer),
		k.size("MaxWriteBuffer", "max_write_buffer", o.MaxWriteBuffer),
		k.duration("CloseTimeout", "close_timeout", o.CloseTimeout),
	))
}
