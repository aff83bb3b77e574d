package stub

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// An endpoint is the pipelines of a listener, or that of a client.
type endpoint struct {
	handlers []*handler // of all of them, with the last handler of the listener's own first
	upgrades []spec.Upgrade
	targets  []*handler // the last handler of each upgrade
}

// declareSwitchers gives a new handler a Switcher to each upgrade that has none. An
// old handler's fields and constructor are the user's to change.
func (f *finder) declareSwitchers(endpoints []endpoint) {
	params, order := map[*types.Named][]*types.Var{}, []*types.Named(nil)
	for _, e := range endpoints {
		for i, target := range e.targets {
			if f.switchesTo(e, target.Type) {
				continue
			}
			t := f.switchHolder(endpoints, e, target.Type)
			if t == nil {
				continue
			}
			name := "to" + gotype.Exported(target.Type.Obj().Name())
			if slices.ContainsFunc(params[t], func(p *types.Var) bool { return p.Name() == name }) {
				continue // another listener has the same handler and upgrade
			}
			switcher := placeholder(gotype.Loop, "Switcher", types.NewPointer(target.Type))
			f.checkImports(e.upgrades[i].Name.Pos, t.Obj().Pkg(), switcher)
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
		constructor := types.NewFunc(token.NoPos, t.Obj().Pkg(), "New"+gotype.Exported(t.Obj().Name()), signature(nil, params[t], types.NewPointer(t)))
		f.declare(constructor, t.Obj(), "keeps a Switcher for each upgrade. Its Switch moves a connection there, as websocket.Upgrade does for an HTTP request.")
	}
}

// switchHolder returns a new handler of e that is used only where target is an upgrade.
func (f *finder) switchHolder(endpoints []endpoint, e endpoint, target *types.Named) *types.Named {
	is := func(t types.Type) func(*handler) bool {
		return func(h *handler) bool { return types.Identical(h.Type, t) }
	}
	for _, h := range e.handlers {
		obj := h.Type.Obj()
		if f.newTypes[obj] == nil || slices.Contains(e.targets, h) || !f.isFree(obj.Pkg(), "New"+gotype.Exported(obj.Name())) || h.ConstructorFunc() != nil {
			continue
		}
		if !slices.ContainsFunc(endpoints, func(e endpoint) bool {
			return slices.ContainsFunc(e.handlers, is(h.Type)) && !slices.ContainsFunc(e.targets, is(target))
		}) {
			return h.Type
		}
	}
	return nil
}

// switchesTo reports whether a constructor takes a Switcher of target. One that
// does not compile may be waiting for it.
func (f *finder) switchesTo(e endpoint, target *types.Named) bool {
	var built []*plan.Value
	for _, h := range e.handlers {
		built = append(built, &h.Value)
	}
	for _, state := range f.Spec.State {
		built = append(built, f.Value(state.Type))
	}
	for _, v := range built {
		constructor := v.ConstructorFunc()
		if constructor == nil {
			continue
		}
		for param := range constructor.Signature().Params().Variables() {
			if gotype.IsInvalid(param.Type()) && f.isNew(target) {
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
