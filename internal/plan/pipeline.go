package plan

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A link is the type of the messages between two handlers, in one direction.
type link struct {
	typ    types.Type  // nil while it is unknown
	owner  *Draft      // the handler nearer the socket, which decides; nil for the socket
	method *types.Func // the owner's that names the type
}

// A placement is what a pipeline has from its listener, upgrade or client.
type placement struct {
	name      string
	replies   spec.Replies
	udp       bool      // it is a UDP listener's
	lastGiven bool      // the caller of Dial or Switch makes the last handler
	pooled    bool      // the last handler is a pool's
	asked     poolTypes // what a constructor takes that pool for; zero if none does
}

// pipeline returns nil if the handlers do not fit together.
func (b *builder) pipeline(handlers []spec.Handler, at placement) *Pipeline {
	var drafts []*Draft
	for i, h := range handlers {
		drafts = append(drafts, b.readHandler(h, drafts, i == len(handlers)-1, at.pooled))
	}
	last := drafts[len(drafts)-1]
	if last != nil {
		last.given = at.lastGiven
	}
	links, ok := b.link(drafts, at)
	if ok {
		p := b.assemble(at, drafts, links)
		b.planRequests(p, last, at)
		return p
	}
	if last != nil && last.router != nil {
		last.router.CheckRoutes(last)
	}
	b.unplaced = append(b.unplaced, slices.DeleteFunc(drafts, func(d *Draft) bool { return d == nil })...)
	return nil
}

// readHandler returns nil if there is no such type, generated code cannot name it,
// or it has no place in a pool.
func (b *builder) readHandler(entry spec.Handler, before []*Draft, last, pooled bool) *Draft {
	d := b.newDraft(entry, before, last)
	if d == nil {
		return nil
	}
	b.checkTags(d.Pos(), d.Type)
	if !d.Generic() && !b.checkType(d.Pos(), d.Type) {
		return nil
	}
	switch {
	case pooled && last:
		d.Label = poolLabel
	case pooled && !d.checkNotLast():
		return nil
	}
	d.Read()
	return d
}

// link finds the types between the handlers, and reports whether they agree.
func (b *builder) link(drafts []*Draft, at placement) ([]link, bool) {
	before := b.errs.Len()
	checked := drafts
	if i := slices.IndexFunc(drafts, func(d *Draft) bool { return d == nil || d.broken }); i >= 0 {
		// What comes before that one still has to fit, as far as it needs no inference.
		checked = drafts[:i]
		if i := slices.IndexFunc(checked, (*Draft).Generic); i >= 0 {
			checked = checked[:i]
		}
	}
	links := connect(checked)
	inferred := b.infer(checked, links, at)
	if !inferred {
		return nil, false
	}
	for _, d := range checked {
		b.checkLinks(d, links, checked[0].Traits)
	}
	return links, b.errs.Len() == before && len(checked) == len(drafts)
}

// connect gives each side of each handler its link. Both directions begin as
// the socket's bytes.
func connect(drafts []*Draft) []link {
	links, in, out := []link{{typ: gotype.Bytes}, {typ: gotype.Bytes}}, 0, 1
	for _, d := range drafts {
		d.links[shape.SideIn], d.links[shape.SideOut] = in, out
		if d.Says(shape.SideNext) != nil {
			links, in = append(links, link{owner: d}), len(links)
		}
		if d.Says(shape.SideAccepts) != nil {
			links, out = append(links, link{owner: d}), len(links)
		}
		d.links[shape.SideNext], d.links[shape.SideAccepts] = in, out
	}
	return links
}

// checkLinks runs from the socket outwards: a handler must fit the links that
// those before it have decided, and then decides its own.
func (b *builder) checkLinks(d *Draft, links []link, codec builtin.Traits) {
	in := links[d.links[shape.SideIn]]
	if codec.Carried && d.Stage && types.Identical(d.Says(shape.SideIn), d.Says(shape.SideNext)) {
		d.Inner, _ = gotype.PathTo(in.typ, d.Says(shape.SideIn))
	}
	reported := map[shape.Side]bool{}
	d.takes = map[string]shape.Fact{}
	for _, f := range d.methods.facts {
		switch l := &links[d.links[f.Side]]; {
		case d.Inner != nil && (f.Side == shape.SideIn || f.Side == shape.SideNext):
			*l = in
		case d.router != nil && f.Side == shape.SideIn: // which depends on the route; see CheckTakes
			d.takes[f.Method.Name()] = f
		case l.owner == d:
			l.typ, l.method = f.Type, f.Method
			b.checkType(f.Pos, f.Type)
			b.checkTags(f.Pos, f.Type)
		case !types.Identical(l.typ, f.Type) && (!reported[f.Side] || f.Pos != d.methods.pos):
			reported[f.Side] = true
			b.mismatch(d, f, *l)
		}
	}
}

func (b *builder) mismatch(d *Draft, f shape.Fact, l link) {
	own, other, neighbour := gotype.String(f.Type), gotype.String(l.typ), "the socket"
	if l.owner != nil {
		neighbour = l.owner.Label
	}
	var e *diag.Diagnostic
	if f.Side == shape.SideIn {
		e = d.methods.at(f.Pos, f.Method, "%s takes %s, but %s yields %s", d.Label, own, neighbour, other).
			Hintf("take %s, or add a stage before it that turns %[1]s into %s", other, own)
	} else {
		fix := "return " + other
		if f.Handle != "" {
			fix = "take a loop." + f.Handle + "[" + other + "]"
		}
		e = d.methods.at(f.Pos, f.Method, "%s writes %s, but %s accepts %s", d.Label, own, neighbour, other).
			Hintf("%s, or add a stage before it with OnWrite(%s) (%s, error)", fix, own, other)
	}
	// Where many disagree with one method of the user's, that may be the wrong one.
	if l.method != nil && l.owner.Entry.Type != nil {
		origin := diag.Note{Pos: b.position(l.method.Pos()), Message: fmt.Sprintf("%s decides that type, and could use %s instead", l.method.Name(), own)}
		e.Because(fmt.Sprint(origin, f.Side), origin)
	} else {
		e.Once()
	}
	if !types.Identical(l.typ, gotype.Bytes) {
		return
	}
	elem, _ := gotype.Deref(f.Type)
	exact := builtin.Accepting(f.Type)
	if f.Side == shape.SideIn {
		exact = builtin.Yielding(f.Type)
	}
	if codec := cmp.Or(exact, builtin.Owning(f.Type)); codec != "" {
		e.Hintf("begin the handlers with - codec: %s", codec)
	} else if _, isStruct := elem.Underlying().(*types.Struct); isStruct && l.owner != nil {
		e.Hint += ", such as - codec: " + builtin.ForStructs
	}
}

func (b *builder) assemble(at placement, drafts []*Draft, links []link) *Pipeline {
	writer := &Writer{Type: gotype.Bytes, Clone: CloneBytes}
	p := &Pipeline{Name: at.name, Traits: drafts[0].Traits, Writers: []*Writer{writer}}
	for i, d := range drafts {
		h := &d.Handler
		h.In, h.Writer = links[d.links[shape.SideIn]].typ, writer
		writer.Conn = writer.Conn || len(h.Events) > 0 || h.Stage || d.last
		if t := d.Says(shape.SideAccepts); t != nil {
			writer = &Writer{Type: t, Handler: h, Next: writer, Clone: cloning(t)}
			p.Writers = append(p.Writers, writer)
		}
		if i > 0 && slices.Contains(h.Events, "OnError") {
			p.Origins = p.Origins || slices.ContainsFunc(p.Handlers, func(h *Handler) bool { return h.Stage || len(h.Events) > 0 })
		}
		p.Origins = p.Origins || !d.last && !h.Decodes && (h.Stage || len(h.Events) > 0)
		p.Handlers = append(p.Handlers, h)
	}
	last := drafts[len(drafts)-1]
	if last.router == nil {
		last.route()
	} else {
		last.tree = b.newTree(p, drafts, links, at.replies)
	}
	b.extend(p, drafts)
	// A codec's Encode goes straight into the socket's buffer.
	p.Writers[0].Used = p.Writers[0].Conn || len(p.Writers) == 1 || !p.Writers[1].Handler.Decodes
	for _, w := range p.Writers[1:] {
		w.Used = true
		b.checkPromotedWriter(w)
	}
	return p
}

// OneWay reports whether some message is handled off the loop and gets no reply.
func (p *Pipeline) OneWay() bool {
	return !p.Traits.AlwaysReplies && slices.ContainsFunc(p.Calls(), func(c Call) bool { return c.OneWay })
}
