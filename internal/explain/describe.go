// Package explain describes a plan to people, as text or as a diagram.
package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// A section is a pipeline and how connections come to it.
type section struct {
	title    string
	facts    []string
	pipeline *plan.Pipeline
	listener *plan.Listener // nil for an upgrade or a client
	pool     []string       // the facts of a client's pool, if it has one
}

func sections(p *plan.Plan) (all []section) {
	for _, l := range p.Listeners {
		all = append(all, section{title: "listener " + text(l.Name.Value), facts: listenerFacts(l), pipeline: l.Pipeline, listener: l})
		all = append(all, upgrades(l.Name, l.Switchable)...)
	}
	for _, c := range p.Clients {
		facts := []string{"dialled on the caller's loop"}
		if c.TLS != nil {
			facts = append(facts, "TLS")
		}
		all = append(all, section{title: "client " + text(c.Name.Value), facts: facts, pipeline: c.Pipeline, pool: poolFacts(p, c)})
		all = append(all, upgrades(c.Name, c.Switchable)...)
	}
	return all
}

func upgrades(owner spec.Text, switchable []*plan.Upgrade) (all []section) {
	for _, u := range switchable {
		s := section{title: "upgrade " + text(u.Name.Value) + " of " + text(owner.Value), pipeline: u.Pipeline}
		if u.TLS != nil {
			s.facts = []string{"begins TLS"}
		}
		all = append(all, s)
	}
	return all
}

// text quotes what a terminal would not show as it is.
func text(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(s)
	}
	return s
}

func listenerFacts(l *plan.Listener) []string {
	facts := []string{shown(l.Var("address"), l.Network+"://"+text(l.Address.Value))}
	if l.Unbound() && l.Var("address") == nil {
		facts[0] = "no address until " + l.BindMethod
		if l.UDP {
			facts = append(facts, "UDP")
		}
	}
	if l.Proxy != nil {
		facts = append(facts, "PROXY protocol")
	}
	if l.TLS != nil {
		facts = append(facts, "TLS")
	}
	workers := text(l.Workers.Name.Value)
	switch {
	case l.Options.ReusePort:
		facts = append(facts, "a socket for each loop of "+workers)
	case l.UDP:
		facts = append(facts, "one socket, on a loop of "+workers)
	case l.Accepts == nil:
		facts = append(facts, "accepted and served by "+workers)
	default:
		facts = append(facts, "accepted by "+text(l.Accepts.Name.Value), "served by "+workers)
	}
	if l.Acceptor != nil {
		facts = append(facts, fmt.Sprintf("acceptor %s (%s)", gotype.String(l.Acceptor.Type), strings.Join(l.AcceptorMethods, ", ")))
	}
	return facts
}

func groupFacts(g *plan.Group) []string {
	threads := strconv.Itoa(g.Threads.Fixed) + " loops"
	switch t := g.Threads; {
	case g.Var("threads") != nil:
		threads = text(g.Var("threads").Text) + " loops"
	case t.Fixed == 1:
		threads = "1 loop"
	case t.PerCPU == 1:
		threads = "GOMAXPROCS loops"
	case t.PerCPU > 1:
		threads = strconv.Itoa(t.PerCPU) + " * GOMAXPROCS loops"
	}
	if g.Overrides {
		threads += " (or Config.Threads)"
	}
	facts := []string{threads, "only accepts"}
	if g.Serves {
		facts[1] = "chooser " + chooser(g)
	}
	switch r := g.Rejection; {
	case g.Reject != nil:
		facts = append(facts, "rejection "+gotype.String(g.Reject.Type))
	case r.Retries > 0:
		facts = append(facts, fmt.Sprintf("rejection back_off (%s times %s)", shown(r.Var("retries"), r.Retries), shown(r.Var("delay"), r.Delay)))
	}
	if g.Spin {
		facts = append(facts, "spins when idle")
	}
	if g.OSThread.Lock {
		facts = append(facts, "locked to OS threads")
	}
	return facts
}

func chooser(g *plan.Group) string {
	switch {
	case g.Choose != nil:
		return gotype.String(g.Choose.Type)
	case g.Inline == "&":
		return fmt.Sprintf("%s (inline: n & %d)", g.Chooser, g.Threads.Fixed-1)
	case g.Inline == "%":
		return fmt.Sprintf("%s (inline: n %% %d)", g.Chooser, g.Threads.Fixed)
	case g.Chooser == spec.ChooserAuto:
		return "auto (in turn)"
	}
	return string(g.Chooser)
}

func stateFacts(s *plan.State) []string {
	facts := []string{map[spec.Scope]string{
		spec.ScopeConnection: "one for each connection", spec.ScopeLoop: "one for each loop", spec.ScopeServer: "one for the server",
	}[s.Scope]}
	if s.Service {
		facts = append(facts, "a gRPC service")
	}
	if s.Runs {
		facts = append(facts, "Run on its own goroutine")
	}
	if s.Readies {
		facts = append(facts, "Ready for /readyz")
	}
	if s.Closes {
		facts = append(facts, "Close after the stop")
	}
	return facts
}

// A use is what a constructor is given.
type use struct {
	what   string
	state  *plan.State    // that it reaches, if any
	target *plan.Pipeline // that it dials, calls or switches to, if any
}

// uses lists the arguments of v's constructor. in is v's pipeline, or nil for
// state, whose Switchers each pipeline answers in its own way.
func uses(v *plan.Value, in *plan.Pipeline) (all []use) {
	if v.Constructor == nil {
		return nil
	}
	for _, arg := range v.Constructor.Args {
		switch arg.Kind {
		case plan.ArgConfig:
			all = append(all, use{what: "Config." + arg.Field})
		case plan.ArgValue:
			all = append(all, use{what: arg.Field + " = " + literal(arg.Value)})
		case plan.ArgLoop:
			all = append(all, use{what: "its loop"})
		case plan.ArgState, plan.ArgStateValue:
			all = append(all, use{what: fmt.Sprintf("%s (%s scope)", gotype.String(arg.State.Type), arg.State.Scope), state: arg.State})
		case plan.ArgEach:
			all = append(all, use{what: "every loop's " + gotype.String(arg.State.Type), state: arg.State})
		case plan.ArgDialer:
			all = append(all, use{what: "a Dialer of client " + text(arg.Client.Name.Value), target: arg.Client.Pipeline})
		case plan.ArgPool:
			all = append(all, use{what: "the Pool of client " + text(arg.Client.Name.Value), target: arg.Client.Pipeline})
		case plan.ArgBinder:
			all = append(all, use{what: "the Binder of listener " + text(arg.Listener.Name.Value), target: arg.Listener.Pipeline})
		case plan.ArgSwitcher:
			u := use{what: "a Switcher"}
			to := arg.Switch.Upgrade
			if in != nil {
				to = in.Switches[arg.Switch]
			}
			if to != nil {
				u = use{what: "a Switcher to upgrade " + text(to.Name.Value), target: to.Pipeline}
			}
			all = append(all, u)
		}
	}
	return all
}

// events leaves out those of a pool's own handler, which are the runtime's business.
func (s section) events(h *plan.Handler) string {
	if s.pool != nil && h == s.pipeline.Last() {
		return ""
	}
	return strings.Join(h.Events, ", ")
}

func role(p *plan.Pipeline, h *plan.Handler) string {
	switch {
	case h.Decodes:
		return "codec"
	case h == p.Last():
		return "last"
	case slices.Contains(p.Delegates, h):
		return "group"
	case !slices.Contains(p.Handlers, h):
		return "use"
	}
	return "stage"
}

// A route is a method of a last handler, and the messages that reach it.
type route struct {
	key string
	plan.Call
	branch *plan.Branch
	guards string
}

func (s section) routes() (all []route) {
	if s.pool != nil {
		return nil
	}
	p := s.pipeline
	if h := httpplan.Of(p); h != nil && h.Mux != nil {
		return patterns(p, h)
	}
	last, rest := p.Last(), "every message"
	if r := last.Router; r != nil {
		rest = "otherwise"
		for i, each := range r.Routes {
			all = append(all, route{key: routeKey(p, i), Call: each.Call})
		}
	}
	if last.Default != nil {
		all = append(all, route{key: rest, Call: *last.Default})
	}
	return all
}

func routeKey(p *plan.Pipeline, i int) string {
	r := p.Last().Router
	by, key := r.Key, r.Routes[i].Key
	if r.IsMethod {
		by += "()"
	}
	if r.Union != nil {
		return by + " is " + r.Routes[i].Of
	}
	if key.Named != nil {
		return by + " == " + key.Named.Name()
	}
	return by + " == " + key.Constant.ExactString()
}

func (r route) where() string {
	switch {
	case r.Adapter != "":
		return "blocks, as a " + r.Adapter + " handler"
	case r.Blocks:
		return "blocks, on the pool"
	case r.Replies:
		return "on the loop, and may answer later"
	}
	return "on the loop"
}
