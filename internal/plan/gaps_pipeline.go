package plan

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A sketch is a pipeline some of whose handlers lack the methods of their place.
type sketch struct {
	*sketcher
	drafts  []*draft
	lacking map[*draft][]string // the names of those methods
	links   []link
}

func (k *sketcher) sketchPipelines() {
	var sites []site
	for _, l := range k.plan.Spec.Listeners {
		s := site{handlers: k.sketchPipeline(fmt.Sprintf("listener %q", l.Name.Value), l.Handlers), upgrades: l.Upgrades}
		slices.Reverse(s.handlers)
		for _, u := range l.Upgrades {
			if drafts := k.sketchPipeline(fmt.Sprintf("upgrade %q", u.Name.Value), u.Handlers); drafts != nil {
				s.handlers, s.targets = append(s.handlers, drafts...), append(s.targets, drafts[len(drafts)-1])
			}
		}
		sites = append(sites, s)
	}
	for _, c := range k.plan.Spec.Clients {
		drafts := k.sketchPipeline(fmt.Sprintf("client %q", c.Name.Value), c.Handlers)
		if sites = append(sites, site{handlers: drafts}); drafts == nil {
			continue
		}
		last := drafts[len(drafts)-1]
		if g := k.fresh[last.Type.Obj()]; g != nil {
			out := strings.ReplaceAll(gotype.String(last.Writer.Type), g.Object.Pkg().Name()+".", "")
			g.Doc += fmt.Sprintf(" To dial, take a loop.Dialer[*%s, %s] in a constructor.", g.Owner, out)
		}
	}
	if k.errs.Len() == 0 {
		k.sketchSwitchers(sites)
	}
}

// sketchPipeline returns the handlers, or nil after an error.
func (k *sketcher) sketchPipeline(place string, handlers []spec.Handler) []*draft {
	s, before := &sketch{sketcher: k, lacking: map[*draft][]string{}}, k.errs.Len()
	for i, h := range handlers {
		s.addHandler(h, i == 0, i == len(handlers)-1)
	}
	if k.errs.Len() > before {
		return nil
	}
	s.connect()
	if s.solve(); k.errs.Len() > before || slices.ContainsFunc(s.links, func(l link) bool { return l.typ == nil }) {
		return nil
	}
	for _, d := range s.drafts {
		d.In, d.Writer = s.at(d, sideIn).typ, &Writer{Type: s.at(d, sideOut).typ}
		switch {
		case s.lacking[d] == nil:
		case d.last:
			s.sketchLast(d, place)
		case d.first:
			s.sketchCodec(d, place)
		default:
			s.sketchStage(d, place)
		}
	}
	s.sketchConstants()
	return s.drafts
}

func (s *sketch) last() *draft { return s.drafts[len(s.drafts)-1] }

func (s *sketch) at(d *draft, side side) *link { return &s.links[d.links[side]] }

func (s *sketch) addHandler(h spec.Handler, first, last bool) {
	afterHTTP := len(s.drafts) > 0 && s.drafts[0].speaksHTTP()
	if h.Type == nil {
		s.drafts = append(s.drafts, s.draftHandler(h, first, last, afterHTTP))
		return
	}
	t := s.typeOf(*h.Type)
	if t == nil {
		return
	}
	d := &draft{spec: h, first: first, last: last, patterns: afterHTTP && len(h.Routes) > 0 && h.RouteBy.Value == ""}
	d.Value = s.valueOf(*h.Type, t)
	d.Label = d.label()
	s.read(d, t)
	s.drafts = append(s.drafts, d)
}

// read is draft.read, but asks only that the methods which d does have are right.
func (s *sketch) read(d *draft, t *types.Named) {
	m := s.allMethods(t, d.Label, handlerRef(d.spec).Pos)
	d.methods, d.Type = m, t
	if s.lacking[d] = s.lacks(d); s.lacking[d] == nil {
		d.read(m)
		return
	}
	routed := map[string]bool{}
	for _, r := range d.spec.Routes {
		if !m.has(r.Method.Value) {
			d.misspeltRoute(r.Method)
		}
		if routed[r.Method.Value] = true; d.patterns {
			m.take(r.Method.Value, r.Method.Pos, httpShapes...)
		} else {
			m.take(r.Method.Value, r.Method.Pos, lastShape, serveShape, oneWayShape)
		}
	}
	// The method that is added would hide a misspelt one from the generator.
	m.checkNearMisses(d.possibleShapes(), routed)
	for _, event := range eventShapes {
		m.optional(event)
	}
	if d.last {
		m.optional(lastShape)
		m.take("Serve", m.pos, serveShape, oneWayShape)
	} else if d.first {
		m.optional(encodeShape)
	}
}

// lacks lists the methods that d needs, and can be given. A first handler that
// has none yet is taken for a codec.
func (s *sketch) lacks(d *draft) (names []string) {
	m := d.methods
	switch {
	case d.spec.Type == nil, d.isCodec(), m.has("OnWrite"), len(d.spec.Routes) > 0 && !d.last:
	case len(d.spec.Routes) > 0:
		for _, r := range d.spec.Routes {
			if !slices.Contains(names, r.Method.Value) {
				names = append(names, r.Method.Value)
			}
		}
	case m.has("OnMessage"), m.has("Serve"):
	case d.last:
		names = []string{"OnMessage"}
	case d.first && m.has("Encode"):
		names = []string{"Decode"}
	case slices.ContainsFunc(eventShapes, func(event shape) bool { return m.has(event.name) }): // a stage that only watches
	case d.first:
		names = []string{"Decode", "Encode"}
	default:
		names = []string{"OnMessage"}
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return !s.canAdd(d.Type, name) }); len(names) == 0 {
		return nil
	}
	return names
}

func (s *sketch) sketchCodec(d *draft, place string) {
	s.describe(d.Type, "is the codec of %s.", place)
	if slices.Contains(s.lacking[d], "Decode") {
		s.declareMethod(d.Type, d.methods.pos, "Decode", "returns the first message of in, and its length in bytes. A length of 0 asks for more.",
			[]*types.Var{variable("in", bytesType), variable("atEOF", types.Typ[types.Bool])}, s.at(d, sideNext).typ, types.Typ[types.Int], errorType)
	}
	if slices.Contains(s.lacking[d], "Encode") {
		s.declareMethod(d.Type, d.methods.pos, "Encode", "appends msg to dst.",
			[]*types.Var{variable("dst", bytesType), variable("msg", s.at(d, sideAccepts).typ)}, bytesType, errorType)
	}
}

func (s *sketch) sketchStage(d *draft, place string) {
	s.describe(d.Type, "is a stage of %s.", place)
	s.declareMethod(d.Type, d.methods.pos, "OnMessage", "returns what the next handler is given, or the error loop.Drop to give it nothing.",
		messageParams(d), s.at(d, sideNext).typ, errorType).HTTP = s.drafts[0].speaksHTTP()
	if accepts := s.at(d, sideAccepts).typ; !types.Identical(accepts, d.Writer.Type) && s.canAdd(d.Type, "OnWrite") {
		s.declareMethod(d.Type, d.methods.pos, "OnWrite", "converts what the later handlers write.",
			[]*types.Var{variable("msg", accepts)}, d.Writer.Type, errorType)
	}
}

func (s *sketch) sketchLast(d *draft, place string) {
	s.describe(d.Type, "handles the messages of %s.", place)
	keys := map[string][]string{}
	for _, r := range d.spec.Routes {
		name, key := r.Method.Value, fmt.Sprintf("%q", r.Key.Text)
		if r.Default {
			key = "what no other route takes"
		}
		if keys[name] = append(keys[name], key); slices.Contains(s.lacking[d], name) {
			s.checkName(r.Method.Pos, d.Type.Obj().Pkg(), name)
		}
	}
	for _, name := range s.lacking[d] {
		doc, params, results := "handles one message.", messageParams(d), []types.Type{errorType}
		if keys[name] != nil {
			doc = "handles " + strings.Join(keys[name], " and ") + "."
		}
		if name == "Serve" {
			params[0], results = variable("ctx", foreign("context", "Context")), []types.Type{d.Writer.Type, errorType}
		} else {
			doc += " It runs on the loop, and must not block."
		}
		s.declareMethod(d.Type, d.methods.pos, name, doc, params, results...).HTTP = s.drafts[0].speaksHTTP()
	}
}

func messageParams(d *draft) []*types.Var {
	name := "msg"
	if _, ok := requestIn(d.In); ok {
		name = "r"
	} else if gotype.Is(d.In, gotype.Codec+"/resp", "Command") {
		name = "cmd"
	}
	return []*types.Var{variable("c", foreign(gotype.Loop, "Conn", d.Writer.Type)), variable(name, d.In)}
}

// quietly runs f, and drops the errors that it reports.
func (k *sketcher) quietly(f func()) {
	errs := k.errs
	k.errs = new(diag.List)
	f()
	k.errs = errs
}
