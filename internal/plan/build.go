package plan

import (
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A builder makes a Plan. It goes on after an error, leaving out what depends on
// it, so that one run reports all that it can.
type builder struct {
	*program
	errs     *diag.List
	plan     *Plan
	planners []Planner
	assumed  assumptions
	states   []*stateEntry
	api      map[string]spec.Text // the generated names that come from the spec's
	memos    []any                // at most one of each type

	building  []*stateEntry // those whose constructors wait for the next one's
	unplaced  []*Draft      // the handlers of the pipelines that have an error
	stateLost bool          // an entry has an error, so any parameter may be meant for it
}

// Build loads the types that s names and plans its server. Mistakes go to errs,
// and then the plan is good only for finding more of them: a pipeline may be nil.
// The error is for a failure to load at all.
func Build(s *spec.Spec, paths Paths, planners []Planner, errs *diag.List) (*Plan, error) {
	b, err := newBuilder(s, paths, planners, errs)
	if err != nil {
		return nil, err
	}
	b.checkOutput()
	b.declareState()
	b.groups()
	// All pipelines get their types before any constructor is looked at, because
	// a constructor may ask for a Dialer, a Pool or a Switcher.
	b.listeners()
	b.clients()
	b.checkAdmin()
	b.nameBindMethods()
	b.constructAll()
	return b.plan, nil
}

func newBuilder(s *spec.Spec, paths Paths, planners []Planner, errs *diag.List) (*builder, error) {
	program, err := load(s, paths)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Spec: s, Output: program.output, Source: program.source(), VariableTypes: map[*spec.Variable]VariableType{}, Rules: slices.Clone(s.Rules)}
	return &builder{program: program, errs: errs, plan: plan, planners: planners, api: map[string]spec.Text{}}, nil
}

// exportedName returns the name in the generated API of something in the spec.
func (b *builder) exportedName(name spec.Text, suffix string) string {
	return b.claimName(name, gotype.Exported(name.Value)+suffix)
}

func (b *builder) claimName(name spec.Text, exported string) string {
	if first, taken := b.api[exported]; taken && first.Value != name.Value { // the spec itself refuses a repeat
		b.errs.Errorf(name.Pos, "%q and %q would both be %s in Go", first.Value, name.Value, exported).
			Notef(first.Pos, "%q is here", first.Value).Hintf("rename one of them")
	}
	b.api[exported] = name
	return exported
}

func (b *builder) groups() {
	s := b.plan.Spec
	for _, g := range s.Groups {
		accepts := slices.ContainsFunc(s.Listeners, func(l spec.Listener) bool { return l.Boss == g.Name.Value })
		serves := !accepts || slices.ContainsFunc(s.Listeners, func(l spec.Listener) bool { return l.Group == g.Name.Value })
		fixed := g.Threads.Fixed > 0 && g.Var("threads") == nil
		group := &Group{Group: g, Method: b.exportedName(g.Name, "Group"), Serves: serves, Overrides: serves && !fixed}
		if n := g.Threads.Fixed; fixed && serves {
			switch {
			case g.Chooser == spec.ChooserPowerOfTwo, g.Chooser == spec.ChooserAuto && n&(n-1) == 0:
				group.Inline = "&"
			case g.Chooser == spec.ChooserRoundRobin, g.Chooser == spec.ChooserAuto:
				group.Inline = "%"
			}
		}
		b.plan.Groups = append(b.plan.Groups, group)
	}
}

func (b *builder) group(name string) *Group {
	if i := slices.IndexFunc(b.plan.Groups, func(g *Group) bool { return g.Name.Value == name }); i >= 0 {
		return b.plan.Groups[i]
	}
	return nil
}

func (b *builder) listeners() {
	for _, l := range b.plan.Spec.Listeners {
		// Only a lone listener goes unnamed, or one added above it would take its settings.
		fieldIf := func(has bool, suffix string) string {
			if !has {
				return ""
			} else if len(b.plan.Spec.Listeners) == 1 {
				return suffix
			}
			return b.exportedName(l.Name, suffix)
		}
		udp := strings.HasPrefix(l.Network, "udp")
		b.plan.Listeners = append(b.plan.Listeners, &Listener{
			Listener: l, Field: fieldIf(true, "Addr"), UDP: udp,
			TLSField: fieldIf(l.TLS != nil, "TLS"), ProxyField: fieldIf(l.Proxy != nil, "TrustedProxies"),
			Accepts: b.group(l.Boss), Workers: b.group(l.Group),
			Pipeline: b.pipeline(l.Handlers, placement{name: l.Name.Value, replies: l.Replies, udp: udp}), Switchable: b.upgrades(l.Name, l.Upgrades, len(b.plan.Spec.Listeners) == 1),
		})
	}
}

func (b *builder) clients() {
	for _, c := range b.plan.Spec.Clients {
		var client *Client
		if c.Pool != nil {
			client = b.pooledClient(c)
		} else {
			client = b.dialedClient(c)
		}
		client.Switchable = b.clientUpgrades(c)
		if !c.ReadBufferSet {
			client.Options.MaxReadBuffer = client.readBuffer()
		}
		if c.TLS != nil {
			client.TLSField = b.exportedName(c.Name, "TLS")
		}
		if client.Pipeline != nil {
			client.Pipeline.Last().Pointer = true // unless a constructor's Dialer says otherwise
		}
		b.plan.Clients = append(b.plan.Clients, client)
	}
}

func (b *builder) dialedClient(c spec.Client) *Client {
	at := placement{name: c.Name.Value, replies: c.Replies, lastGiven: true}
	return &Client{Client: c, Method: b.exportedName(c.Name, "Dialer"), Pipeline: b.pipeline(c.Handlers, at)}
}

func (b *builder) constructAll() {
	for _, e := range b.states {
		b.constructState(e)
	}
	for _, g := range b.plan.Groups {
		g.Choose, _ = b.helper(g.ChooserType, "a chooser", shape.Chooser)
		g.Reject, _ = b.helper(g.Rejection.Type, "a rejection policy", shape.Reject)
	}
	for _, l := range b.plan.Listeners {
		l.Acceptor, l.AcceptorMethods = b.helper(l.Listener.Acceptor, "an acceptor", shape.Acceptor...)
		b.constructPipeline(l.Pipeline)
		b.resolveSwitches(l.Pipeline, l.endpoint(), nil)
		b.checkStream(l)
		b.constructUpgrades(l.endpoint())
	}
	for _, c := range b.plan.Clients {
		b.constructPipeline(c.Pipeline)
		b.resolveSwitches(c.Pipeline, c.endpoint(), nil)
		b.checkClient(c)
		b.constructUpgrades(c.endpoint())
	}
	b.constructShared()
	b.constructUnplaced()
	b.checkReachable()
}
