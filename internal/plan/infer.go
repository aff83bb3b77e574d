package plan

import (
	"errors"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// infer instantiates the generic handlers, and reports whether it could. Each
// learns its type arguments from the links that its neighbours have filled, and
// then fills its other links for them.
func (b *builder) infer(drafts []*draft, links []link) bool {
	var waiting []*draft
	for _, d := range drafts {
		if d.generic() {
			waiting = append(waiting, d)
		} else {
			d.fill(links)
		}
	}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(d *draft) bool { return !slices.Contains(d.typeArgs(links), nil) })
		if i < 0 {
			if slices.ContainsFunc(drafts, (*draft).lacksRoute) {
				return false // that method may be the one to say
			}
			// Handlers that never write leave the last outbound link open.
			if out := &links[drafts[len(drafts)-1].links[sideOut]]; out.typ == nil {
				out.typ = types.NewStruct(nil, nil)
				continue
			}
			d := waiting[0]
			param := d.declared().TypeParams().At(slices.Index(d.typeArgs(links), nil))
			b.errs.Errorf(d.methods.pos, "cannot infer %s of %s from its neighbours", param.Obj().Name(), d.Label).
				Hintf("put a handler with concrete types beside it, or name an alias that gives its type arguments")
			return false
		}
		if !b.instantiate(waiting[i], links) {
			return false
		}
		waiting = slices.Delete(waiting, i, i+1)
	}
	return true
}

func (d *draft) fill(links []link) {
	for _, f := range d.methods.facts {
		if l := &links[d.links[f.side]]; l.typ == nil || l.owner == d {
			l.typ = f.typ
		}
	}
}

// typeArgs returns what the links say so far, with nil for the unknown.
func (d *draft) typeArgs(links []link) []types.Type {
	params := d.declared().TypeParams()
	args := make([]types.Type, params.Len())
	for _, f := range d.methods.facts {
		if known := links[d.links[f.side]].typ; known != nil {
			unify(f.typ, known, args)
		}
	}
	// A constraint of the form interface{ *T; ... } ties its parameter to T.
	for param := range params.TypeParams() {
		elem, i := pointee(param), param.Index()
		switch {
		case elem == nil:
		case args[i] != nil:
			unify(types.NewPointer(elem), args[i], args)
		case args[elem.Index()] != nil:
			args[i] = types.NewPointer(args[elem.Index()])
		}
	}
	return args
}

// pointee returns T if param's constraint allows only *T.
func pointee(param *types.TypeParam) *types.TypeParam {
	constraint, _ := param.Underlying().(*types.Interface)
	for embedded := range constraint.EmbeddedTypes() {
		if union, ok := embedded.(*types.Union); ok && union.Len() == 1 {
			embedded = union.Term(0).Type()
		}
		if elem, pointer := gotype.Deref(embedded); pointer {
			t, _ := elem.(*types.TypeParam)
			return t
		}
	}
	return nil
}

// unify binds the type parameters in pattern to the parts of t in their places.
// It matches them by index, since each method has its own. A conflict is left
// for the check of the links to explain.
func unify(pattern, t types.Type, args []types.Type) {
	switch pattern := types.Unalias(pattern).(type) {
	case *types.TypeParam:
		if i := pattern.Index(); i < len(args) && args[i] == nil {
			args[pattern.Index()] = t
		}
	case *types.Named:
		if t, ok := types.Unalias(t).(*types.Named); ok && t.Origin() == pattern.Origin() {
			for i := range min(pattern.TypeArgs().Len(), t.TypeArgs().Len()) {
				unify(pattern.TypeArgs().At(i), t.TypeArgs().At(i), args)
			}
		}
	case *types.Map:
		if t, ok := t.Underlying().(*types.Map); ok {
			unify(pattern.Key(), t.Key(), args)
			unify(pattern.Elem(), t.Elem(), args)
		}
	case interface{ Elem() types.Type }:
		if t, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
			unify(pattern.Elem(), t.Elem(), args)
		}
	}
}

func (b *builder) instantiate(d *draft, links []link) bool {
	args, pos := d.typeArgs(links), d.methods.pos
	t, err := types.Instantiate(nil, d.declared(), args, true)
	if bad, ok := errors.AsType[*types.ArgumentError](err); ok {
		param := d.declared().TypeParams().At(bad.Index)
		arg, hint := args[bad.Index], bad.Err.Error()
		if elem := pointee(param); elem != nil { // which was derived from elem, the one that the user wrote
			param, arg = elem, args[elem.Index()]
			if value, pointer := gotype.Deref(arg); pointer {
				hint = "use " + gotype.String(value) + ", not a pointer to it"
			}
		}
		b.errs.Errorf(pos, "%s cannot work with %s, which its neighbours make its %s", d.Label, gotype.String(arg), param.Obj().Name()).
			Hintf("%s", hint)
		return false
	}
	if !b.checkType(pos, gotype.Named(t)) {
		return false
	}
	d.as = t.(declared)
	d.read(b.methodsOf(gotype.Named(t), d.Label, pos))
	d.fill(links)
	return !d.broken
}
