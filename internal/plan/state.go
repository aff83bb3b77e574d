package plan

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

type stateEntry struct {
	State
	done bool // its construction is planned
}

var scopes = []spec.Scope{spec.ScopeConnection, spec.ScopeLoop, spec.ScopeServer}

func narrower(a, b spec.Scope) bool { return slices.Index(scopes, a) < slices.Index(scopes, b) }

func (b *builder) declareState() {
	for _, s := range b.plan.Spec.State {
		v := b.concrete(s.Type)
		if v == nil {
			b.stateLost = true
			continue
		}
		t, label := v.Type, v.label()
		if first := b.stateOf(t); first != nil {
			b.errs.Errorf(s.Type.Pos, "%s is state twice", label).Notef(first.Entry.Type.Pos, "it is first listed here").
				Hintf("constructors ask for state by its type, so declare a second type")
			continue
		}
		b.states = append(b.states, &stateEntry{State: State{Value: *v, Scope: s.Scope, Entry: s}})
	}
	b.declareServices()
	for _, e := range b.states {
		b.planRun(e)
	}
}

func (b *builder) planRun(e *stateEntry) {
	m := b.methodsOf(e.Type, e.label(), e.Entry.Type.Pos)
	switch run := m.byName["Run"]; {
	case e.IsCall("Run"):
	case e.Scope == spec.ScopeServer:
		e.Runs = m.optional(shape.Run)
	case run != nil && shape.Run.Fits(run):
		m.at(m.pos, run, "%s has %s scope, so its Run would never be called", m.label, e.Scope).
			Hintf("only state of server scope is run; on a loop, schedule a task from the constructor")
	}
}

// concrete is lookup for a type that has no neighbours to infer from.
func (b *builder) concrete(ref spec.TypeRef) *Value {
	t := b.lookup(ref)
	if t == nil {
		return nil
	}
	v := b.valueOf(ref, t)
	if v.Generic() {
		b.errs.Errorf(ref.Pos, "%s is generic, and only a handler's type arguments can be inferred", ref.Name).
			Hintf("name an alias that gives them, such as type My%s = %[1]s[int]", ref.Name)
		return nil
	}
	if !b.checkType(ref.Pos, t) {
		return nil
	}
	b.checkTags(ref.Pos, t)
	return &v
}

func (b *builder) stateOf(t types.Type) *stateEntry {
	if i := slices.IndexFunc(b.states, func(e *stateEntry) bool { return types.Identical(e.Type, t) }); i >= 0 {
		return b.states[i]
	}
	return nil
}

// constructState plans e after the state that it needs.
func (b *builder) constructState(e *stateEntry) {
	if e.done {
		return
	}
	if start := slices.Index(b.building, e); start >= 0 {
		d, cycle := b.errs.Errorf(e.Entry.Type.Pos, "%s is needed to construct itself", gotype.String(e.Type)), b.building[start:]
		for i, user := range cycle {
			f := user.ConstructorFunc()
			d.Notef(b.position(f.Pos()), "%s takes %s", f.Name(), gotype.String(cycle[(i+1)%len(cycle)].Type))
		}
		d.Hintf("remove one of these parameters")
		return
	}
	b.building = append(b.building, e)
	b.construct(&e.Value, need{e.label(), e.Entry.Type.Pos, e.Scope}, e.Entry.With)
	b.planReady(e)
	b.planClose(e)
	e.done, b.building = true, b.building[:len(b.building)-1]
	b.plan.State = append(b.plan.State, &e.State)
}

// helper plans a value that the server has one of, such as an acceptor, and
// returns the methods that it has. It needs at least one.
func (b *builder) helper(ref *spec.TypeRef, role string, shapes ...shape.Shape) (v *Value, has []string) {
	if ref == nil {
		return nil, nil
	}
	v = b.concrete(*ref)
	if v == nil {
		return nil, nil
	}
	has = b.roleMethods(v, ref.Pos, role, shapes...)
	b.construct(v, need{v.label(), ref.Pos, spec.ScopeServer}, nil)
	return v, has
}

// roleMethods returns those of the shapes that v has, with an error if that is none.
func (b *builder) roleMethods(v *Value, pos token.Position, role string, shapes ...shape.Shape) (has []string) {
	t := v.Type
	m, before := b.methodsOf(t, v.label(), pos), b.errs.Len()
	m.checkNearMisses(shapes, nil)
	var want []string
	for _, s := range shapes {
		want = append(want, s.Name+s.Text)
		present := m.optional(s)
		if present {
			has = append(has, s.Name)
		}
	}
	if len(has) == 0 && b.errs.Len() == before {
		m.orStub(b.errs.Errorf(pos, "%s is not %s", m.label, role).Notef(b.position(t.Obj().Pos()), "%s is declared here", t.Obj().Name()).
			Hintf("add %s", strings.Join(want, ", or ")))
	}
	return has
}

func (b *builder) constructPipeline(p *Pipeline) {
	if p == nil {
		return
	}
	used := map[*State]bool{}
	for _, h := range p.All() {
		b.constructHandler(h)
		own := map[*State]bool{}
		h.needs(own)
		for _, s := range b.plan.State {
			used[s] = used[s] || own[s]
			if own[s] && s.Scope == spec.ScopeLoop && h.onlyBlocks() {
				how := "has Serve, which runs"
				if h.Router != nil {
					how = "has only routes that run"
				}
				b.errs.Errorf(h.Pos(), "%s %s off the loop, but is given %s, which belongs to the loop", h.Label, how, gotype.String(s.Type)).
					Hintf("use that state from a stage before it, or through a loop.Each, or give it server scope and a lock")
			}
		}
	}
	for _, s := range b.plan.State {
		if used[s] && s.Scope == spec.ScopeConnection {
			p.State = append(p.State, s)
		}
	}
}

func (b *builder) constructHandler(h *Handler) {
	if h.given {
		h.With = b.settings(h.Type, h.Label, h.Pos(), h.Entry.With, fieldsOf(h.Type))
		return
	}
	b.construct(&h.Value, need{h.Label, h.Pos(), spec.ScopeConnection}, h.Entry.With)
	b.planCommon(h)
}

// constructUnplaced finds the mistakes in the constructors and the settings of
// handlers whose pipeline has another.
func (b *builder) constructUnplaced() {
	for _, d := range b.unplaced {
		switch fields := fieldsOf(d.Type); {
		case !d.Generic():
			b.constructHandler(&d.Handler)
		case !slices.ContainsFunc(fields, func(f field) bool { return gotype.HasParams(f.Type(), d.TypeParams()) }):
			b.settings(d.Type, d.Label, d.Pos(), withoutParameters(d.Entry.With, d.ConstructorFunc(), fields), fields)
		}
	}
}

// onlyBlocks reports whether h takes messages, and all of them off the loop. With
// even one route on the loop, it has a rightful use for the loop's state.
func (h *Handler) onlyBlocks() bool {
	calls := h.Calls()
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(c Call) bool { return !c.Blocks })
}

// Calls lists the methods of a last handler that take messages.
func (h *Handler) Calls() (calls []Call) {
	if h.Default != nil {
		calls = append(calls, *h.Default)
	}
	if h.Router != nil {
		for _, r := range h.Router.Routes {
			calls = append(calls, r.Call)
		}
	}
	return calls
}

// needs adds the state that v is given, directly or through other state.
func (v *Value) needs(states map[*State]bool) {
	if v.Constructor == nil {
		return
	}
	for _, arg := range v.Constructor.Args {
		if (arg.Kind == ArgState || arg.Kind == ArgStateValue) && !states[arg.State] {
			states[arg.State] = true
			arg.State.needs(states)
		}
	}
}
