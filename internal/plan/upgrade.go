package plan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A Switch is a constructor's Switcher parameter. Each pipeline answers it from
// its own listener, since two listeners may have the same state and upgrades.
type Switch struct {
	need
	constructor *types.Func
	handler     types.Type
	pointer     bool
}

func (b *builder) upgrades(l spec.Listener) (upgrades []*Upgrade) {
	for _, u := range l.Upgrades {
		p := b.pipeline(u.Handlers, placement{name: l.Name.Value + "/" + u.Name.Value, replies: u.Replies, lastGiven: true})
		if p != nil {
			if first := endingWith(upgrades, p.Last().Type); first != nil {
				b.errs.Errorf(handlerRef(u.Handlers[len(u.Handlers)-1]).Pos, "upgrades %s and %s both end with %s", first.Name.Value, u.Name.Value, p.Last().Label).
					Notef(first.Name.Pos, "%s is here", first.Name.Value).
					Hintf("a Switcher finds its upgrade by that type, so give one of them a type of its own that embeds it")
			}
		}
		upgrades = append(upgrades, &Upgrade{Upgrade: u, Pipeline: p})
	}
	return upgrades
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
	if n.scope != spec.ScopeConnection {
		b.about(n, f, "%s takes a Switcher, but %s does not belong to one connection", f.Name(), n.label).
			Hintf("take it in the constructor of one of the listener's handlers, or of state with scope: connection")
		return Arg{}
	}
	elem, pointer := gotype.Deref(h)
	return Arg{Kind: ArgSwitcher, Switch: &Switch{n, f, elem, pointer}}
}

// resolveSwitches answers the Switchers that p's constructors take. The listener
// is nil for a client.
func (b *builder) resolveSwitches(p *Pipeline, l *Listener) {
	if p == nil {
		return
	}
	var constructors []*Constructor
	for _, s := range p.State {
		constructors = append(constructors, s.Constructor)
	}
	for _, h := range p.Handlers {
		constructors = append(constructors, h.Constructor)
	}
	p.Switches = map[*Switch]*Upgrade{}
	for _, c := range slices.DeleteFunc(constructors, func(c *Constructor) bool { return c == nil }) {
		for _, arg := range c.Args {
			if arg.Kind == ArgSwitcher {
				p.Switches[arg.Switch] = b.resolveSwitch(arg.Switch, p, l)
			}
		}
	}
}

func (b *builder) resolveSwitch(s *Switch, p *Pipeline, l *Listener) *Upgrade {
	f, label := s.constructor, gotype.String(s.handler)
	switch {
	case l == nil:
		b.about(s.need, f, "%s takes a Switcher, but client %s cannot switch", f.Name(), p.Name).Hintf("only a listener has upgrades")
		return nil
	case l.UDP:
		b.about(s.need, f, "%s takes a Switcher, but udp listener %s cannot switch", f.Name(), l.Name.Value).
			Hintf("its one pipeline serves every sender; use routes: to tell messages apart")
		return nil
	}
	u := endingWith(l.Switchable, s.handler)
	switch {
	case u == nil && slices.ContainsFunc(l.Switchable, func(u *Upgrade) bool { return u.Pipeline == nil }):
		// That may be the one, and it has an error of its own.
	case u == nil:
		d := b.about(s.need, f, "%s takes a Switcher of %s, but no upgrade of listener %s ends with that handler", f.Name(), label, l.Name.Value).
			Hintf("add an entry to its upgrades: whose last handler it is")
		for _, other := range b.plan.Listeners {
			if theirs := endingWith(other.Switchable, s.handler); theirs != nil {
				d.Notef(theirs.Name.Pos, "upgrade %s does, but it is for the connections of listener %s", theirs.Name.Value, other.Name.Value)
			}
		}
	case !u.asked.IsValid():
		u.asked, u.Pipeline.Last().Pointer = b.position(f.Pos()), s.pointer
	case u.Pipeline.Last().Pointer != s.pointer:
		b.about(s.need, f, "one Switcher of upgrade %s takes its handler by pointer, and one by value", u.Name.Value).
			Notef(u.asked, "the other is here").Hintf("make them the same")
	}
	return u
}

// checkReachable reports the upgrades that no Switcher leads to. After another
// error, the constructor that takes one may not have been seen.
func (b *builder) checkReachable() {
	if b.errs.Len() > 0 {
		return
	}
	for _, l := range b.plan.Listeners {
		for _, u := range l.Switchable {
			if !u.asked.IsValid() {
				b.errs.Errorf(u.Name.Pos, "nothing can switch to upgrade %s", u.Name.Value).
					Hintf("take a loop.Switcher[*%s] in the constructor of one of the listener's handlers", gotype.String(u.Pipeline.Last().Type))
			}
		}
	}
}
