package plan

import (
	"cmp"
	"errors"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
)

// infer instantiates the generic handlers, and reports whether it could. Each
// learns its type arguments from the links that its neighbours have filled, and
// then fills its other links for them.
func (b *builder) infer(drafts []*Draft, links []link, at placement) bool {
	var waiting []*Draft
	for _, d := range drafts {
		if d.Generic() {
			waiting = append(waiting, d)
		} else {
			d.fill(links)
		}
	}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(d *Draft) bool { return !slices.Contains(d.typeArgs(links), nil) })
		if i < 0 {
			if slices.ContainsFunc(drafts, func(d *Draft) bool { return d.lacksRoute }) {
				return false // that method may be the one to say
			}
			filled := fillEnd(drafts[len(drafts)-1], links, at)
			if filled {
				continue
			}
			b.cannotInfer(waiting[0], links, at)
			return false
		}
		ok := b.instantiate(waiting[i], links)
		if !ok {
			return false
		}
		waiting = slices.Delete(waiting, i, i+1)
	}
	return true
}

// fillEnd gives types to those links of the last handler that no method has filled,
// and reports whether it did.
func fillEnd(last *Draft, links []link, at placement) bool {
	in, out := &links[last.links[shape.SideIn]], &links[last.links[shape.SideOut]]
	switch {
	case at.asked.req != nil && (in.typ == nil || out.typ == nil):
		in.typ, out.typ = cmp.Or(in.typ, at.asked.rep), cmp.Or(out.typ, at.asked.req)
		return true
	case !at.pooled && out.typ == nil: // the handlers never write
		out.typ = types.NewStruct(nil, nil)
		return true
	}
	return false
}

func (b *builder) cannotInfer(d *Draft, links []link, at placement) {
	param := d.TypeParams().At(slices.Index(d.typeArgs(links), nil))
	fix := "put a handler with concrete types beside it"
	if at.pooled && at.asked.req == nil {
		fix = "have a constructor take " + gotype.Unexported(at.name) + " loop.Pool[Req, Rep] with concrete types"
	}
	b.errs.Errorf(d.methods.pos, "cannot infer %s of %s from its neighbours", param.Obj().Name(), d.Label).
		Hintf("%s, or name an alias that gives its type arguments", fix)
}

func (d *Draft) fill(links []link) {
	for _, f := range d.methods.facts {
		if l := &links[d.links[f.Side]]; l.typ == nil || l.owner == d {
			l.typ = f.Type
		}
	}
}

func (d *Draft) typeArgs(links []link) []types.Type {
	return d.TypeArgs(func(side shape.Side) types.Type { return links[d.links[side]].typ })
}

// TypeArgs returns what follows for a generic handler from the types on its sides.
// Both have nil for the unknown.
func (d *Draft) TypeArgs(typeOn func(shape.Side) types.Type) []types.Type {
	params := d.TypeParams()
	args := make([]types.Type, params.Len())
	for _, f := range d.methods.facts {
		if known := typeOn(f.Side); known != nil {
			gotype.Unify(f.Type, known, args)
		}
	}
	// A constraint of the form interface{ *T; ... } ties its parameter to T.
	for param := range params.TypeParams() {
		elem, i := pointee(param), param.Index()
		switch {
		case elem == nil:
		case args[i] != nil:
			gotype.Unify(types.NewPointer(elem), args[i], args)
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

func (b *builder) instantiate(d *Draft, links []link) bool {
	args, pos := d.typeArgs(links), d.methods.pos
	t, err := types.Instantiate(nil, d.declared(), args, true)
	if bad, ok := errors.AsType[*types.ArgumentError](err); ok {
		param := d.TypeParams().At(bad.Index)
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
	d.Instantiate(args)
	d.Read()
	d.fill(links)
	return !d.broken
}

// Instantiate gives a generic handler its type arguments, without a look at its
// constraints. Its methods are then to be read again.
func (d *Draft) Instantiate(args []types.Type) {
	t, _ := types.Instantiate(nil, d.declared(), args, false) // it fails only in validation
	d.as, d.Type = t.(declared), gotype.Named(t)
	d.methods = d.methods.methodsOf(d.Type, d.Label, d.Pos())
}
