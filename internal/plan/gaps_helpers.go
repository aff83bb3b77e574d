package plan

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

func (k *sketcher) sketchState() {
	each := map[spec.Scope]string{
		spec.ScopeConnection: "one for each connection", spec.ScopeLoop: "one for each loop, so it needs no lock",
		spec.ScopeServer: "one for the whole server, so it needs a lock",
	}
	for _, s := range k.plan.Spec.State {
		if t := k.typeOf(s.Type); t != nil {
			k.describe(t, "is state: there is %s. To use it, take a *%s in a handler's constructor.", each[s.Scope], s.Type.Name)
		}
	}
}

func (k *sketcher) sketchHelpers() {
	for _, g := range k.plan.Spec.Groups {
		if t := k.lacksAll(g.ChooserType, fmt.Sprintf("is the chooser of group %q.", g.Name.Value), chooserShape); t != nil {
			k.declareMethod(t, g.ChooserType.Pos, "Choose", "returns the index of the loop that is to serve peer.", []*types.Var{
				variable("g", types.NewPointer(foreign(gotype.Loop, "Group"))), variable("peer", foreign("net/netip", "AddrPort")),
			}, types.Typ[types.Int])
		}
		if t := k.lacksAll(g.Rejection.Type, fmt.Sprintf("is the rejection policy of group %q.", g.Name.Value), rejectShape); t != nil {
			k.declareMethod(t, g.Rejection.Type.Pos, "Reject", "decides what becomes of a task that finds the queue of its loop full.", []*types.Var{
				variable("l", foreign(gotype.Loop, "Loop")), variable("task", signature(nil, nil)),
			}, errorType)
		}
	}
	for _, l := range k.plan.Spec.Listeners {
		if t := k.lacksAll(l.Acceptor, fmt.Sprintf("is the acceptor of listener %q.", l.Name.Value), acceptorShapes...); t != nil {
			k.declareMethod(t, l.Acceptor.Pos, "OnAccept", "sees each new connection, and an error refuses it.", []*types.Var{
				variable("remote", foreign("net", "Addr")),
			}, errorType)
		}
	}
}

// lacksAll returns the type that ref names, if it has none of the methods and can
// be given them.
func (k *sketcher) lacksAll(ref *spec.TypeRef, doc string, shapes ...shape) *types.Named {
	if ref == nil {
		return nil
	}
	t := k.typeOf(*ref)
	if t == nil {
		return nil
	}
	k.describe(t, "%s", doc)
	k.allMethods(t, gotype.String(t), ref.Pos).checkNearMisses(shapes, nil)
	if slices.ContainsFunc(shapes, func(s shape) bool { return !k.canAdd(t, s.name) }) {
		return nil
	}
	return t
}

// A site is the sketched pipelines of a listener, or that of a client.
type site struct {
	handlers []*draft // of all of them, with the last handler of the listener's own first
	upgrades []spec.Upgrade
	targets  []*draft // the last handler of each upgrade
}

// sketchSwitchers gives a new handler a Switcher to each upgrade that has none. An
// old handler's fields and constructor are the user's to change.
func (k *sketcher) sketchSwitchers(sites []site) {
	params, order := map[*types.Named][]*types.Var{}, []*types.Named(nil)
	for _, s := range sites {
		for i, target := range s.targets {
			if k.switchesTo(s, target.Type) {
				continue
			}
			t := k.switchHolder(sites, s, target.Type)
			if t == nil {
				continue
			}
			name := "to" + gotype.Exported(target.Type.Obj().Name())
			if slices.ContainsFunc(params[t], func(p *types.Var) bool { return p.Name() == name }) {
				continue // another listener has the same handler and upgrade
			}
			switcher := foreign(gotype.Loop, "Switcher", types.NewPointer(target.Type))
			k.checkImports(s.upgrades[i].Name.Pos, t.Obj().Pkg(), switcher)
			if params[t] == nil {
				order = append(order, t)
			}
			params[t] = append(params[t], variable(name, switcher))
		}
	}
	for _, t := range order {
		for _, p := range params[t] {
			addField(t, p.Name(), p.Type())
		}
		f := types.NewFunc(token.NoPos, t.Obj().Pkg(), "New"+gotype.Exported(t.Obj().Name()), signature(nil, params[t], types.NewPointer(t)))
		k.declare(f, t.Obj(), "keeps a Switcher for each upgrade. Its Switch moves a connection there, as websocket.Upgrade does for an HTTP request.")
	}
}

// switchHolder returns a new handler of s that is used only where target is an upgrade.
func (k *sketcher) switchHolder(sites []site, s site, target *types.Named) *types.Named {
	is := func(t types.Type) func(*draft) bool {
		return func(d *draft) bool { return types.Identical(d.Type, t) }
	}
	for _, d := range s.handlers {
		obj := d.Type.Obj()
		if k.fresh[obj] == nil || slices.Contains(s.targets, d) || !k.isFree(obj.Pkg(), "New"+gotype.Exported(obj.Name())) || d.constructor() != nil {
			continue
		}
		if !slices.ContainsFunc(sites, func(s site) bool {
			return slices.ContainsFunc(s.handlers, is(d.Type)) && !slices.ContainsFunc(s.targets, is(target))
		}) {
			return d.Type
		}
	}
	return nil
}

// switchesTo reports whether a constructor takes a Switcher of target. One that
// does not compile may be waiting for it.
func (k *sketcher) switchesTo(s site, target *types.Named) bool {
	var built []Value
	for _, d := range s.handlers {
		built = append(built, d.Value)
	}
	for _, state := range k.plan.Spec.State {
		built = append(built, k.valueOf(state.Type, k.typeOf(state.Type)))
	}
	for _, v := range built {
		f := v.constructor()
		if f == nil {
			continue
		}
		for param := range f.Signature().Params().Variables() {
			if isInvalid(param.Type()) && k.fresh[target.Obj()] != nil {
				return true
			}
			if args, ok := gotype.Args(param.Type(), gotype.Loop, "Switcher"); ok {
				if elem, _ := gotype.Deref(args[0]); types.Identical(elem, target) {
					return true
				}
			}
		}
	}
	return false
}

// addField extends a struct that is new.
func addField(t *types.Named, name string, typ types.Type) {
	fields := slices.Collect(t.Underlying().(*types.Struct).Fields())
	t.SetUnderlying(types.NewStruct(append(fields, types.NewField(token.NoPos, t.Obj().Pkg(), name, typ, false)), nil))
}
