package stub

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
)

// A link is the type of the messages between two handlers, in one direction.
type link struct {
	typ   types.Type // nil while it is unknown
	owner *handler   // the handler nearer the socket; nil for the socket
}

// connect gives each side of each handler its link. A codec or a stage that is yet
// to be written may change the messages both ways.
func (p *pipeline) connect() {
	p.links = []link{{typ: gotype.Bytes}, {typ: gotype.Bytes}}
	in, out := 0, 1
	for _, h := range p.handlers {
		open := h.lacks != nil && !h.last
		h.links[shape.SideIn], h.links[shape.SideOut] = in, out
		if open || h.Says(shape.SideNext) != nil {
			p.links, in = append(p.links, link{owner: h}), len(p.links)
		}
		if open || h.Says(shape.SideAccepts) != nil {
			p.links, out = append(p.links, link{owner: h}), len(p.links)
		}
		h.links[shape.SideNext], h.links[shape.SideAccepts] = in, out
	}
}

// solve gives each link a type: the one that some method names, or else the one
// that has a new stage change nothing, or else a new one.
func (p *pipeline) solve() {
	for before := p.Errors.Len(); p.Errors.Len() == before; {
		for _, h := range p.handlers {
			p.fill(h)
		}
		in, out := p.at(p.last(), shape.SideIn), p.at(p.last(), shape.SideOut)
		in.typ, out.typ = cmp.Or(in.typ, p.rep), cmp.Or(out.typ, p.req)
		if i := slices.IndexFunc(p.handlers, func(h *handler) bool { return h.Generic() && !slices.Contains(p.typeArgs(h), nil) }); i >= 0 {
			p.instantiate(p.handlers[i])
			continue
		}
		passed := p.passBack()
		if passed {
			continue
		}
		i := slices.IndexFunc(p.links, func(l link) bool { return l.typ == nil })
		if i < 0 {
			return
		}
		p.links[i].typ = p.choose(i)
		if p.links[i].typ == nil {
			return
		}
	}
}

func (p *pipeline) typeArgs(h *handler) []types.Type {
	return h.TypeArgs(func(side shape.Side) types.Type { return p.at(h, side).typ })
}

// fill leaves out what depends on h's type parameters.
func (p *pipeline) fill(h *handler) {
	for _, fact := range h.Facts() {
		if l := p.at(h, fact.Side); (l.typ == nil || l.owner == h) && (!h.Generic() || !gotype.HasParams(fact.Type, h.TypeParams())) {
			l.typ = fact.Type
		}
	}
}

// instantiate adds the methods that h's constraints ask of its messages, such as
// UnmarshalBinary.
func (p *pipeline) instantiate(h *handler) {
	args := p.typeArgs(h)
	for param := range h.TypeParams().TypeParams() {
		elem, pointer := gotype.Deref(args[param.Index()])
		message, ok := types.Unalias(elem).(*types.Named)
		for method := range param.Underlying().(*types.Interface).Methods() {
			params, results := slices.Collect(method.Signature().Params().Variables()), []types.Type(nil)
			for r := range method.Signature().Results().Variables() {
				results = append(results, r.Type())
			}
			generic := slices.ContainsFunc(results, func(t types.Type) bool { return gotype.HasParams(t, h.TypeParams()) }) ||
				slices.ContainsFunc(params, func(v *types.Var) bool { return gotype.HasParams(v.Type(), h.TypeParams()) })
			if !ok || generic || method.Signature().Variadic() || !method.Exported() || !p.canAdd(message, method.Name()) {
				continue
			}
			// The constraint, and not the type's habit, decides on the receiver.
			p.declareMethodOn(message, pointer, h.Pos(), method.Name(), "is called by "+h.Label+".", params, results...)
		}
	}
	h.Instantiate(args)
	p.read(h)
}

// passBack gives a new stage the type that is wanted after it, where nothing
// before it says otherwise, and reports whether it did.
func (p *pipeline) passBack() bool {
	for _, h := range p.handlers {
		for _, sides := range [][2]shape.Side{{shape.SideIn, shape.SideNext}, {shape.SideOut, shape.SideAccepts}} {
			near, far := p.at(h, sides[0]), p.at(h, sides[1])
			if h.lacks != nil && near.typ == nil && far.typ != nil && p.isOpen(near, sides[0]) {
				near.typ = far.typ
				return true
			}
		}
	}
	return false
}

// isOpen reports whether no type comes to l from the socket's direction, through
// the new stages before it.
func (p *pipeline) isOpen(l *link, side shape.Side) bool {
	for l.typ == nil && l.owner != nil && l.owner.lacks != nil && !l.owner.first {
		l = p.at(l.owner, side)
	}
	return l.typ == nil
}

// choose picks the type of link i, which nothing names. All before it have one.
func (p *pipeline) choose(i int) types.Type {
	h, last := p.links[i].owner, p.last()
	inbound := h.links[shape.SideNext] == i
	// The first handler to be written from here on is the first to name the type.
	after := p.handlers[slices.Index(p.handlers, h):]
	j := slices.IndexFunc(after, func(h *handler) bool { return h.lacks != nil })
	switch {
	case j < 0 && inbound && !p.pooled:
		return nil
	case j < 0:
		return types.NewStruct(nil, nil) // as infer has it, where nothing is written
	}
	home, isNew := after[j].Type.Obj().Pkg(), j == 0 && !h.last
	switch keyed := last.RoutesByKey() && p.at(last, shape.SideIn).typ == nil; {
	case !inbound && isNew && h.first && !p.isNew(p.at(h, shape.SideNext).typ):
		return p.at(h, shape.SideNext).typ
	case !inbound && isNew && !h.first && !p.lacksID(i, p.at(h, shape.SideOut)):
		return p.at(h, shape.SideOut).typ
	case !inbound && p.pooled:
		return p.newMessage(home, "Request", "is what client %q sends.", p.idFields(home))
	case !inbound:
		return p.newMessage(home, "Reply", "is what %s writes.", types.NewStruct(nil, nil))
	case isNew && !p.lacksID(i, p.at(h, shape.SideIn)) && (!keyed || p.last().KeyType(p.at(h, shape.SideIn).typ) != nil):
		return p.at(h, shape.SideIn).typ
	case p.pooled:
		return p.newMessage(home, "Reply", "is what client %q receives.", p.idFields(home))
	case keyed:
		return p.keyedMessage(home)
	}
	return p.newMessage(home, "Message", "is what %s is given.", types.NewStruct(nil, nil))
}

// lacksID reports whether link i reaches a pool that matches by a field, and so cannot have from's type.
func (p *pipeline) lacksID(i int, from *link) bool {
	elem, _ := gotype.Deref(from.typ)
	return p.match != "" && slices.Contains(p.last().links[:], i) && len(gotype.Fields(elem)) == 0
}
