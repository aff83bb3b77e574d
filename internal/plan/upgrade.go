package plan

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A Switch is a constructor's Switcher parameter. Each pipeline answers it from
// its own listener or client, since two of those may have the same state and upgrades.
type Switch struct {
	// Upgrade is the answer where there is no pipeline. It is a client's.
	Upgrade *Upgrade

	need
	constructor *types.Func
	handler     types.Type
	pointer     bool
}

// An endpoint is a listener or a client, as the owner of upgrades.
type endpoint struct {
	kind, name  string
	upgrades    []*Upgrade
	udp, pooled bool
}

func (l *Listener) endpoint() endpoint {
	return endpoint{kind: "listener", name: l.Name.Value, upgrades: l.Switchable, udp: l.UDP}
}

func (c *Client) endpoint() endpoint {
	return endpoint{kind: "client", name: c.Name.Value, upgrades: c.Switchable, pooled: c.Client.Pool != nil}
}

// Upgrades returns those of the listeners, and then those of the clients.
func (p *Plan) Upgrades() (all []*Upgrade) {
	for _, l := range p.Listeners {
		all = append(all, l.Switchable...)
	}
	for _, c := range p.Clients {
		all = append(all, c.Switchable...)
	}
	return all
}

// upgrades plans an owner's. The fields of Config leave out the name of a lone listener.
func (b *builder) upgrades(owner spec.Text, entries []spec.Upgrade, lone bool) (upgrades []*Upgrade) {
	for _, u := range entries {
		name := spec.Text{Value: owner.Value + "/" + u.Name.Value, Pos: u.Name.Pos}
		p := b.pipeline(u.Handlers, placement{name: name.Value, replies: u.Replies, lastGiven: true})
		if p != nil {
			if first := endingWith(upgrades, p.Last().Type); first != nil {
				b.errs.Errorf(handlerRef(u.Handlers[len(u.Handlers)-1]).Pos, "upgrades %s and %s both end with %s", first.Name.Value, u.Name.Value, p.Last().Label).
					Notef(first.Name.Pos, "%s is here", first.Name.Value).
					Hintf("a Switcher finds its upgrade by that type, so give one of them a type of its own that embeds it")
			}
		}
		upgrade := &Upgrade{Upgrade: u, Pipeline: p}
		if u.TLS != nil && lone {
			upgrade.TLSField = b.claimName(name, gotype.Exported(u.Name.Value)+"TLS")
		} else if u.TLS != nil {
			upgrade.TLSField = b.exportedName(name, "TLS")
		}
		upgrades = append(upgrades, upgrade)
	}
	return upgrades
}

// clientUpgrades are open to all who can dial, since the caller of Dial makes the
// handler that is to switch.
func (b *builder) clientUpgrades(c spec.Client) []*Upgrade {
	upgrades := b.upgrades(c.Name, c.Upgrades, false)
	for _, u := range upgrades {
		u.Method = b.exportedName(spec.Text{Value: c.Name.Value + "/" + u.Name.Value, Pos: u.Name.Pos}, "Switcher")
		if u.Pipeline != nil {
			u.Pipeline.Last().Pointer = true // unless a constructor's Switcher says otherwise
		}
	}
	return upgrades
}

// clientUpgrade returns the upgrade of any client that s asks for, or nil.
func (b *builder) clientUpgrade(s *Switch) (found *Upgrade) {
	for _, c := range b.plan.Clients {
		u := endingWith(c.Switchable, s.handler)
		if u != nil && found != nil {
			b.about(s.need, s.constructor, "%s takes a Switcher of %s, but upgrades %s and %s both end with that handler",
				s.constructor.Name(), gotype.String(s.handler), found.Pipeline.Name, u.Pipeline.Name).
				Hintf("a Switcher finds its upgrade by that type, so give one of them a type of its own that embeds it")
			break
		}
		found = cmp.Or(found, u)
	}
	return found
}

// upgradeLost reports whether an upgrade of a client or of e has an error of its
// own, and so may be the one that a Switcher asks for.
func (b *builder) upgradeLost(e endpoint) bool {
	lost := func(u *Upgrade) bool { return u.Pipeline == nil }
	return slices.ContainsFunc(e.upgrades, lost) ||
		slices.ContainsFunc(b.plan.Clients, func(c *Client) bool { return slices.ContainsFunc(c.Switchable, lost) })
}

func (b *builder) constructUpgrades(e endpoint) {
	for _, u := range e.upgrades {
		b.constructPipeline(u.Pipeline)
		b.resolveSwitches(u.Pipeline, e, u.TLS)
	}
}

func endingWith(upgrades []*Upgrade, t types.Type) *Upgrade {
	for _, u := range upgrades {
		if u.Pipeline != nil && types.Identical(u.Pipeline.Last().Type, t) {
			return u
		}
	}
	return nil
}

func (b *builder) switcherArgument(n need, f *types.Func, h types.Type) Arg {
	elem, pointer := gotype.Deref(h)
	s := &Switch{need: n, constructor: f, handler: elem, pointer: pointer}
	if n.scope == spec.ScopeConnection {
		return Arg{Kind: ArgSwitcher, Switch: s}
	}
	s.Upgrade = b.clientUpgrade(s)
	if s.Upgrade != nil {
		b.ask(s, s.Upgrade)
		return Arg{Kind: ArgSwitcher, Switch: s}
	}
	if !b.upgradeLost(endpoint{}) {
		b.about(n, f, "%s takes a Switcher, but %s does not belong to one connection", f.Name(), n.label).
			Hintf("take it in the constructor of one of the listener's handlers, or of state with scope: connection")
	}
	return Arg{}
}

// resolveSwitches answers the Switchers that p's constructors take. If p is an
// upgrade's, tls is what that begins.
func (b *builder) resolveSwitches(p *Pipeline, e endpoint, tls *spec.TLS) {
	if p == nil {
		return
	}
	var constructors []*Constructor
	for _, s := range p.State {
		constructors = append(constructors, s.Constructor)
	}
	for _, h := range p.All() {
		constructors = append(constructors, h.Constructor)
	}
	p.Switches = map[*Switch]*Upgrade{}
	for _, c := range slices.DeleteFunc(constructors, func(c *Constructor) bool { return c == nil }) {
		for _, arg := range c.Args {
			if arg.Kind != ArgSwitcher {
				continue
			}
			u := b.resolveSwitch(arg.Switch, e)
			p.Switches[arg.Switch] = u
			if u != nil && tls == nil {
				u.askedPlain = true
			}
		}
	}
}

func (b *builder) resolveSwitch(s *Switch, e endpoint) *Upgrade {
	u := endingWith(e.upgrades, s.handler)
	if u == nil {
		u = b.clientUpgrade(s)
	}
	switch f := s.constructor; {
	case u != nil:
		b.ask(s, u)
	case b.upgradeLost(e):
	case e.pooled:
		b.about(s.need, f, "%s takes a Switcher, but client %s cannot switch", f.Name(), e.name).Hintf("a client with a pool has no upgrades")
	case e.udp:
		b.about(s.need, f, "%s takes a Switcher, but udp listener %s cannot switch", f.Name(), e.name).
			Hintf("its one pipeline serves every sender; use routes: to tell messages apart")
	default:
		d := b.about(s.need, f, "%s takes a Switcher of %s, but no upgrade of %s %s ends with that handler", f.Name(), gotype.String(s.handler), e.kind, e.name).
			Hintf("add an entry to its upgrades: whose last handler it is")
		for _, other := range b.plan.Listeners {
			if theirs := endingWith(other.Switchable, s.handler); theirs != nil {
				d.Notef(theirs.Name.Pos, "upgrade %s does, but it is for the connections of listener %s", theirs.Name.Value, other.Name.Value)
			}
		}
	}
	return u
}

// ask has the first Switcher of u decide how it takes its handler.
func (b *builder) ask(s *Switch, u *Upgrade) {
	switch last := u.Pipeline.Last(); {
	case !u.asked.IsValid():
		u.asked, last.Pointer = b.position(s.constructor.Pos()), s.pointer
	case last.Pointer != s.pointer:
		b.about(s.need, s.constructor, "one Switcher of upgrade %s takes its handler by pointer, and one by value", u.Name.Value).
			Notef(u.asked, "the other is here").Hintf("make them the same")
	}
}

// checkReachable reports the upgrades that no Switcher leads to. After another
// error, the constructor that takes one may not have been seen.
func (b *builder) checkReachable() {
	if b.errs.Len() > 0 {
		return
	}
	for _, l := range b.plan.Listeners { // a client's Switchers are also methods of the Server
		for _, u := range l.Switchable {
			if !u.asked.IsValid() {
				b.errs.Errorf(u.Name.Pos, "nothing can switch to upgrade %s", u.Name.Value).
					Hintf("take a loop.Switcher[*%s] in the constructor of one of the listener's handlers", gotype.String(u.Pipeline.Last().Type))
			} else if u.TLS != nil && !u.askedPlain {
				b.errs.Errorf(u.Name.Pos, "upgrade %s begins TLS, but only connections that have TLS already can switch to it", u.Name.Value).
					Notef(u.asked, "its Switcher is taken here").
					Hintf("remove its tls; a connection keeps its TLS when it switches")
			}
		}
	}
}
