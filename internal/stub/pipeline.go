package stub

import (
	"fmt"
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
	handlers []*handler
	links    []link
}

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
		e := endpoint{handlers: f.completePipeline(fmt.Sprintf("listener %q", l.Name.Value), l.Handlers), upgrades: l.Upgrades}
		slices.Reverse(e.handlers)
		for _, u := range l.Upgrades {
			handlers := f.completePipeline(fmt.Sprintf("upgrade %q", u.Name.Value), u.Handlers)
			if handlers != nil {
				e.handlers, e.targets = append(e.handlers, handlers...), append(e.targets, handlers[len(handlers)-1])
			}
		}
		endpoints = append(endpoints, e)
	}
	for _, c := range f.Spec.Clients {
		handlers := f.completePipeline(fmt.Sprintf("client %q", c.Name.Value), c.Handlers)
		endpoints = append(endpoints, endpoint{handlers: handlers})
		if handlers == nil {
			continue
		}
		last := handlers[len(handlers)-1]
		if decl := f.newTypes[last.Type.Obj()]; decl != nil {
			out := strings.ReplaceAll(gotype.String(last.Writer.Type), decl.object.Pkg().Name()+".", "")
			decl.doc += fmt.Sprintf(" To dial, take a loop.Dialer[*%s, %s] in a constructor.", decl.owner, out)
		}
	}
	if f.Errors.Len() == 0 {
		f.declareSwitchers(endpoints)
	}
}

// completePipeline returns the handlers, or nil after an error.
func (f *finder) completePipeline(place string, entries []spec.Handler) []*handler {
	p, before := &pipeline{finder: f}, f.Errors.Len()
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
			p.completeLast(h, place)
		case h.first:
			p.completeCodec(h, place)
		default:
			p.completeStage(h, place)
		}
	}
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
		if found != nil {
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
