package stub

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A pipeline is one whose handlers may lack the methods of their place.
type pipeline struct {
	*finder
	placement
	handlers []*handler
	links    []link
	messages map[*spec.Policy]types.Type // see messageAfter
}

// A placement is what a pipeline has from its listener, upgrade or client.
type placement struct {
	kind, name string
	replies    spec.Replies
	pooled     bool       // the last handler is a pool's
	match      string     // the field that the pool matches by, if any
	req, rep   types.Type // that a constructor takes the pool for, if one does
}

func (p placement) place() string { return fmt.Sprintf("%s %q", p.kind, p.name) }

// A handler is one step of a pipeline.
type handler struct {
	*plan.Draft
	first, last bool
	lacks       []string // the methods that it needs, and can be given
	links       [4]int   // the index of the link on each side
}

func (f *finder) completePipelines() {
	var endpoints []endpoint
	for _, l := range f.Spec.Listeners {
		handlers := f.completePipeline(placement{kind: "listener", name: l.Name.Value, replies: l.Replies}, l.Handlers)
		endpoints = append(endpoints, f.completeUpgrades(handlers, l.Upgrades))
	}
	for _, c := range f.Spec.Clients {
		complete := f.completeDialed
		if c.Pool != nil {
			complete = f.completePooled
		}
		e := f.completeUpgrades(complete(c), c.Upgrades)
		for _, target := range e.targets {
			if decl := f.newTypes[target.Type.Obj()]; decl != nil {
				decl.doc += fmt.Sprintf(" To switch to it, take a loop.Switcher[*%s] beside the Dialer, and put that in the handler that you dial with.", decl.owner)
			}
		}
		e.targets = nil // the caller of Dial makes the handler that switches, and no constructor does
		endpoints = append(endpoints, e)
	}
	if f.Errors.Len() == 0 {
		f.declareSwitchers(endpoints)
	}
}

func (f *finder) completeUpgrades(own []*handler, upgrades []spec.Upgrade) endpoint {
	e := endpoint{handlers: own, upgrades: upgrades}
	slices.Reverse(e.handlers)
	for _, u := range upgrades {
		handlers := f.completePipeline(placement{kind: "upgrade", name: u.Name.Value, replies: u.Replies}, u.Handlers)
		if handlers != nil {
			e.handlers, e.targets = append(e.handlers, handlers...), append(e.targets, handlers[len(handlers)-1])
		}
	}
	return e
}

func (f *finder) completeDialed(c spec.Client) []*handler {
	handlers := f.completePipeline(placement{kind: "client", name: c.Name.Value, replies: c.Replies}, c.Handlers)
	if handlers == nil {
		return nil
	}
	last := handlers[len(handlers)-1]
	if decl := f.newTypes[last.Type.Obj()]; decl != nil {
		decl.doc += fmt.Sprintf(" To dial, take a loop.Dialer[*%s, %s] in a constructor.", decl.owner, decl.spell(last.Writer.Type))
	}
	return handlers
}

func (f *finder) completePooled(c spec.Client) []*handler {
	end, req, rep := f.PoolEnd(c)
	at := placement{kind: "client", name: c.Name.Value, pooled: true, match: c.Pool.Match.Value, req: req, rep: rep}
	handlers := f.completePipeline(at, append(slices.Clone(c.Handlers), end))
	if len(handlers) < 2 {
		return nil
	}
	own, pool := handlers[:len(handlers)-1], handlers[len(handlers)-1]
	if decl := f.newTypes[own[len(own)-1].Type.Obj()]; decl != nil && req == nil {
		decl.doc += fmt.Sprintf(" To call, take a loop.Pool[%s, %s] in a constructor.", decl.spell(pool.Writer.Type), decl.spell(pool.In))
	}
	return own
}

// spell spells t for d's comment.
func (d *declaration) spell(t types.Type) string {
	return strings.ReplaceAll(gotype.String(t), d.object.Pkg().Name()+".", "")
}

// completePipeline returns the handlers, or nil after an error.
func (f *finder) completePipeline(at placement, entries []spec.Handler) []*handler {
	p, before := &pipeline{finder: f, placement: at, messages: map[*spec.Policy]types.Type{}}, f.Errors.Len()
	p.readHandlers(entries)
	if f.Errors.Len() > before {
		return nil
	}
	p.connect()
	p.solve()
	if f.Errors.Len() > before || slices.ContainsFunc(p.links, func(l link) bool { return l.typ == nil }) {
		return nil
	}
	for _, h := range p.handlers {
		h.In, h.Writer = p.at(h, shape.SideIn).typ, &plan.Writer{Type: p.at(h, shape.SideOut).typ}
		switch {
		case h.lacks == nil:
		case h.last:
			p.completeLast(h)
		case h.first:
			p.completeCodec(h)
		default:
			p.completeStage(h)
		}
	}
	p.completeGroups()
	p.declareConstants()
	return p.handlers
}

func (p *pipeline) last() *handler { return p.handlers[len(p.handlers)-1] }

func (p *pipeline) at(h *handler, side shape.Side) *link { return &p.links[h.links[side]] }

func (p *pipeline) readHandlers(entries []spec.Handler) {
	var before []*plan.Draft
	for i, entry := range entries {
		last := i == len(entries)-1
		found := p.Draft(entry, before, last)
		before = append(before, found)
		if found != nil && (!p.pooled || last || p.CheckInPool(found)) {
			h := &handler{Draft: found, first: i == 0, last: last}
			p.read(h)
			p.handlers = append(p.handlers, h)
		}
	}
}

func (p *pipeline) read(h *handler) {
	h.lacks = p.missingMethods(h)
	if h.lacks == nil {
		h.Read()
	} else {
		h.CheckPresent()
	}
}
