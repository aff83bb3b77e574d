package plan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// connect is like the function, but a codec or a stage that is yet to be written
// may change the messages both ways.
func (s *sketch) connect() {
	s.links = []link{{typ: bytesType}, {typ: bytesType}}
	in, out := 0, 1
	for _, d := range s.drafts {
		open := s.lacking[d] != nil && !d.last
		d.links[sideIn], d.links[sideOut] = in, out
		if open || d.says(sideNext) != nil {
			s.links, in = append(s.links, link{owner: d}), len(s.links)
		}
		if open || d.says(sideAccepts) != nil {
			s.links, out = append(s.links, link{owner: d}), len(s.links)
		}
		d.links[sideNext], d.links[sideAccepts] = in, out
	}
}

// solve gives each link a type: the one that some method names, or else the one
// that has a new stage change nothing, or else a new one.
func (s *sketch) solve() {
	for before := s.errs.Len(); s.errs.Len() == before; {
		for _, d := range s.drafts {
			s.fill(d)
		}
		if i := slices.IndexFunc(s.drafts, func(d *draft) bool { return d.generic() && !slices.Contains(d.typeArgs(s.links), nil) }); i >= 0 {
			s.instantiate(s.drafts[i])
			continue
		}
		if s.passBack() {
			continue
		}
		i := slices.IndexFunc(s.links, func(l link) bool { return l.typ == nil })
		if i < 0 {
			return
		}
		if s.links[i].typ = s.choose(i); s.links[i].typ == nil {
			return
		}
	}
}

// fill leaves out what depends on d's type parameters.
func (s *sketch) fill(d *draft) {
	for _, f := range d.methods.facts {
		if l := s.at(d, f.side); (l.typ == nil || l.owner == d) && (!d.generic() || !hasParams(f.typ, d.declared())) {
			l.typ = f.typ
		}
	}
}

// hasParams reports whether t mentions the type parameters of generic.
func hasParams(t types.Type, generic declared) bool {
	args := make([]types.Type, generic.TypeParams().Len())
	unify(t, t, args)
	return slices.ContainsFunc(args, func(arg types.Type) bool { return arg != nil })
}

// instantiate adds the methods that d's constraints ask of its messages, such as
// UnmarshalBinary.
func (s *sketch) instantiate(d *draft) {
	args := d.typeArgs(s.links)
	for param := range d.declared().TypeParams().TypeParams() {
		elem, pointer := gotype.Deref(args[param.Index()])
		message, ok := types.Unalias(elem).(*types.Named)
		for f := range param.Underlying().(*types.Interface).Methods() {
			params, results := slices.Collect(f.Signature().Params().Variables()), []types.Type(nil)
			for r := range f.Signature().Results().Variables() {
				results = append(results, r.Type())
			}
			generic := slices.ContainsFunc(results, func(t types.Type) bool { return hasParams(t, d.declared()) }) ||
				slices.ContainsFunc(params, func(p *types.Var) bool { return hasParams(p.Type(), d.declared()) })
			if !ok || generic || f.Signature().Variadic() || !f.Exported() || !s.canAdd(message, f.Name()) {
				continue
			}
			// The constraint, and not the type's habit, decides on the receiver.
			s.declareMethodOn(message, pointer, d.methods.pos, f.Name(), "is called by "+d.Label+".", params, results...)
		}
	}
	instance, _ := types.Instantiate(nil, d.declared(), args, false) // it fails only in validation
	d.as = instance.(declared)
	s.read(d, gotype.Named(instance))
}

// passBack gives a new stage the type that is wanted after it, where nothing
// before it says otherwise, and reports whether it did.
func (s *sketch) passBack() bool {
	for _, d := range s.drafts {
		for _, sides := range [][2]side{{sideIn, sideNext}, {sideOut, sideAccepts}} {
			near, far := s.at(d, sides[0]), s.at(d, sides[1])
			if s.lacking[d] != nil && near.typ == nil && far.typ != nil && s.isOpen(near, sides[0]) {
				near.typ = far.typ
				return true
			}
		}
	}
	return false
}

// isOpen reports whether no type comes to l from the socket's direction, through
// the new stages before it.
func (s *sketch) isOpen(l *link, side side) bool {
	for l.typ == nil && s.lacking[l.owner] != nil && !l.owner.first {
		l = s.at(l.owner, side)
	}
	return l.typ == nil
}

// choose picks the type of link i, which nothing names. All before it have one.
func (s *sketch) choose(i int) types.Type {
	d, last := s.links[i].owner, s.last()
	inbound := d.links[sideNext] == i
	// The first handler to be written from here on is the first to name the type.
	after := s.drafts[slices.Index(s.drafts, d):]
	j := slices.IndexFunc(after, func(d *draft) bool { return s.lacking[d] != nil })
	switch {
	case j < 0 && inbound:
		return nil
	case j < 0:
		return types.NewStruct(nil, nil) // as infer has it, where nothing is written
	}
	home, isNew := after[j].Type.Obj().Pkg(), j == 0 && !d.last
	switch keyed := len(last.spec.Routes) > 0 && !last.patterns && s.at(last, sideIn).typ == nil; {
	case !inbound && isNew && d.first && !s.isFresh(s.at(d, sideNext).typ):
		return s.at(d, sideNext).typ
	case !inbound && isNew && !d.first:
		return s.at(d, sideOut).typ
	case !inbound:
		return s.newMessage(home, "Reply", "is what %s writes.", types.NewStruct(nil, nil))
	case isNew && (!keyed || s.keyOf(s.at(d, sideIn).typ) != nil):
		return s.at(d, sideIn).typ
	case keyed:
		return s.keyedMessage(home)
	}
	return s.newMessage(home, "Message", "is what %s is given.", types.NewStruct(nil, nil))
}

// isFresh reports whether t is one of the types to be added.
func (s *sketch) isFresh(t types.Type) bool {
	named, ok := t.(*types.Named)
	return ok && s.fresh[named.Obj()] != nil
}
