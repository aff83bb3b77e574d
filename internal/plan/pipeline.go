package plan

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A link is the type of the messages between two handlers, in one direction.
type link struct {
	typ    types.Type  // nil while it is unknown
	owner  *draft      // the handler nearer the socket, which decides; nil for the socket
	method *types.Func // the owner's that names the type
}

// pipeline returns nil if the handlers do not fit together. If lastGiven is set,
// the caller of Dial or Switch makes the last one.
func (b *builder) pipeline(name string, handlers []spec.Handler, lastGiven bool) *Pipeline {
	drafts := make([]*draft, len(handlers))
	for i, h := range handlers {
		drafts[i] = b.draftHandler(h, i == 0, i == len(handlers)-1, drafts[0].speaksHTTP())
	}
	last := drafts[len(drafts)-1]
	if last != nil {
		last.given = lastGiven
	}
	if links, ok := b.link(drafts); ok {
		return b.assemble(name, drafts, links)
	}
	if last != nil && last.patterns {
		last.checkPatterns()
	}
	b.strays = append(b.strays, slices.DeleteFunc(drafts, func(d *draft) bool { return d == nil })...)
	return nil
}

// link finds the types between the handlers, and reports whether they agree.
func (b *builder) link(drafts []*draft) ([]link, bool) {
	before := b.errs.Len()
	checked := drafts
	if i := slices.IndexFunc(drafts, func(d *draft) bool { return d == nil || d.broken }); i >= 0 {
		// What comes before that one still has to fit, as far as it needs no inference.
		checked = drafts[:i]
		if i := slices.IndexFunc(checked, (*draft).generic); i >= 0 {
			checked = checked[:i]
		}
	}
	links := connect(checked)
	if !b.infer(checked, links) {
		return nil, false
	}
	for _, d := range checked {
		b.checkLinks(d, links)
	}
	return links, b.errs.Len() == before && len(checked) == len(drafts)
}

// checkPatterns finds the mistakes in the keys of HTTP routes, which need no types.
func (d *draft) checkPatterns() {
	patterns := newPatternSet(d.methods.errs)
	for _, r := range d.spec.Routes {
		if !r.Default {
			patterns.add(r.Key)
		}
	}
}

// connect gives each side of each handler its link. Both directions begin as
// the socket's bytes.
func connect(drafts []*draft) []link {
	links, in, out := []link{{typ: bytesType}, {typ: bytesType}}, 0, 1
	for _, d := range drafts {
		d.links[sideIn], d.links[sideOut] = in, out
		if d.says(sideNext) != nil {
			links, in = append(links, link{owner: d}), len(links)
		}
		if d.says(sideAccepts) != nil {
			links, out = append(links, link{owner: d}), len(links)
		}
		d.links[sideNext], d.links[sideAccepts] = in, out
	}
	return links
}

// checkLinks runs from the socket outwards: a handler must fit the links that
// those before it have decided, and then decides its own.
func (b *builder) checkLinks(d *draft, links []link) {
	reported := map[side]bool{}
	for _, f := range d.methods.facts {
		l := &links[d.links[f.side]]
		if l.owner == d {
			l.typ, l.method = f.typ, f.method
			b.checkType(f.pos, f.typ)
			b.checkTags(f.pos, f.typ)
		} else if !types.Identical(l.typ, f.typ) && (!reported[f.side] || f.pos != d.methods.pos) {
			reported[f.side] = true
			b.mismatch(d, f, *l)
		}
	}
}

func (b *builder) mismatch(d *draft, f fact, l link) {
	own, other, neighbour := gotype.String(f.typ), gotype.String(l.typ), "the socket"
	if l.owner != nil {
		neighbour = l.owner.Label
	}
	var e *diag.Diagnostic
	if f.side == sideIn {
		e = d.methods.at(f.pos, f.method, "%s takes %s, but %s yields %s", d.Label, own, neighbour, other).
			Hintf("take %s, or add a stage before it that turns %[1]s into %s", other, own)
	} else {
		fix := "return " + other
		if f.conn {
			fix = "take a loop.Conn[" + other + "]"
		}
		e = d.methods.at(f.pos, f.method, "%s writes %s, but %s accepts %s", d.Label, own, neighbour, other).
			Hintf("%s, or add a stage before it with OnWrite(%s) (%s, error)", fix, own, other)
	}
	// Where many disagree with one method of the user's, that may be the wrong one.
	if l.method != nil && l.owner.spec.Type != nil {
		origin := diag.Note{Pos: b.position(l.method.Pos()), Message: fmt.Sprintf("%s decides that type, and could use %s instead", l.method.Name(), own)}
		e.Because(fmt.Sprint(origin, f.side), origin)
	} else {
		e.Once()
	}
	if !types.Identical(l.typ, bytesType) {
		return
	}
	elem, _ := gotype.Deref(f.typ)
	if codec := codecOf(f.typ); codec != "" {
		e.Hintf("begin the handlers with - codec: %s", codec)
	} else if _, isStruct := elem.Underlying().(*types.Struct); isStruct && l.owner != nil {
		e.Hint += ", such as - codec: json"
	}
}

// codecOf returns the built-in codec whose messages are of type t, or "".
func codecOf(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		if name, ok := strings.CutPrefix(named.Obj().Pkg().Path(), gotype.Codec+"/"); ok && slices.Contains(builtin.Names(), name) {
			return name
		}
	}
	return ""
}

func (b *builder) assemble(name string, drafts []*draft, links []link) *Pipeline {
	writer := &Writer{Type: bytesType, Clone: CloneBytes}
	p := &Pipeline{Name: name, Writers: []*Writer{writer}}
	if drafts[0].Decodes {
		p.Traits = builtin.OfCodec(drafts[0].Type)
	}
	for i, d := range drafts {
		h := &d.Handler
		h.In, h.Writer = links[d.links[sideIn]].typ, writer
		writer.Conn = writer.Conn || len(h.Events) > 0 || h.Stage || d.last
		if t := d.says(sideAccepts); t != nil {
			writer = &Writer{Type: t, Handler: h, Clone: cloning(t)}
			p.Writers = append(p.Writers, writer)
		}
		if i > 0 && slices.Contains(h.Events, "OnError") {
			p.Origins = p.Origins || slices.ContainsFunc(p.Handlers, func(h *Handler) bool { return h.Stage || len(h.Events) > 0 })
		}
		p.Origins = p.Origins || !d.last && !h.Decodes && (h.Stage || len(h.Events) > 0)
		p.Handlers = append(p.Handlers, h)
	}
	last := drafts[len(drafts)-1]
	if !last.patterns {
		last.route()
	}
	if drafts[0].speaksHTTP() {
		b.planHTTP(p, last)
	}
	// A codec's Encode goes straight into the socket's buffer.
	p.Writers[0].Used = p.Writers[0].Conn || len(p.Writers) == 1 || !p.Writers[1].Handler.Decodes
	for _, w := range p.Writers[1:] {
		w.Used = true
		b.checkAppender(w)
	}
	return p
}

// OneWay reports whether some message is handled off the loop and gets no reply.
func (p *Pipeline) OneWay() bool {
	last := p.Last()
	if p.HTTP != nil {
		return false
	}
	if last.Default != nil && last.Default.OneWay {
		return true
	}
	return last.Router != nil && slices.ContainsFunc(last.Router.Routes, func(r Route) bool { return r.OneWay })
}
