package plan

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/spec"
)

// A draft is a handler whose role is known, and whose types are not yet checked
// against its neighbours'.
type draft struct {
	Handler
	spec        spec.Handler
	methods     *methods
	first, last bool
	patterns    bool   // its routes are those of HTTP
	calls       []Call // of spec.Routes
	broken      bool   // its methods do not say what it takes and writes
	// The indexes of the links on its sides. A handler that passes messages
	// through untouched has the same link on both.
	links [4]int
}

// draftHandler returns nil if there is no such type.
func (b *builder) draftHandler(h spec.Handler, first, last, afterHTTP bool) *draft {
	ref := handlerRef(h)
	if ref == nil {
		b.errs.Errorf(h.Codec.Pos, "there is no built-in codec %s", h.Codec.Value).
			Hintf("expected %s; name a handler of your own with type:", diag.OneOf(builtin.Names())).
			Suggest(h.Codec.Value, nearest(h.Codec.Value, builtin.Names()))
		return nil
	}
	t := b.lookup(*ref)
	if t == nil {
		return nil
	}
	b.checkTags(ref.Pos, t)
	d := &draft{Handler: Handler{Value: b.valueOf(*ref, t), Label: h.Codec.Value, entry: h}, spec: h, first: first, last: last}
	if !d.generic() && !b.checkType(ref.Pos, t) {
		return nil
	}
	if h.Type != nil {
		d.Label = d.label()
	}
	d.patterns = afterHTTP && len(h.Routes) > 0 && h.RouteBy.Value == ""
	d.read(b.methodsOf(t, d.Label, ref.Pos))
	return d
}

// read finds the handler's role in its methods.
func (d *draft) read(m *methods) {
	d.methods, d.Type, d.Events = m, m.typ, nil
	before := m.errs.Len()
	routed := map[string]bool{}
	for _, r := range d.spec.Routes {
		routed[r.Method.Value] = true
	}
	m.checkNearMisses(d.possibleShapes(), routed)
	misspelt := m.errs.Len() > before
	for _, s := range eventShapes {
		if m.optional(s) {
			d.Events = append(d.Events, s.name)
		}
	}
	switch {
	case misspelt: // the role may hang on that method
	case !d.last && (len(d.spec.Routes) > 0 || d.spec.RouteBy.Value != ""):
		m.errs.Errorf(m.pos, "%s has routes, but is not the last handler", d.Label).Hintf("move it to the end of the list")
	case d.isCodec():
		d.readCodec()
	case d.last:
		d.readLast()
	default:
		d.readStage()
	}
	// A mistake in a route leaves the handler its role, and the other routes.
	d.broken = m.errs.Len() > before
	if d.last {
		d.readRoutes()
	}
}

// possibleShapes are the methods that could be called on a handler in d's place.
// A likeness to any other, such as a helper named encode, is no mistake.
func (d *draft) possibleShapes() []shape {
	m := d.methods
	return slices.DeleteFunc(slices.Clone(handlerShapes), func(s shape) bool {
		switch s.name {
		case "Decode", "Encode":
			return !d.first || d.last || m.has("OnMessage") || m.has("OnWrite")
		case "OnWrite":
			return d.last
		case "Serve":
			return !d.last || m.has("OnMessage") || len(d.spec.Routes) > 0
		}
		return false
	})
}

// isCodec lets a handler that takes messages have a Decode for its own purposes.
func (d *draft) isCodec() bool {
	m := d.methods
	if !m.has("Decode") {
		return false
	}
	_, fits := decodeShape.match(m.byName["Decode"], m.pos)
	return fits || d.first && !d.last && !m.has("OnMessage") && !m.has("OnWrite")
}

func (d *draft) readCodec() {
	m := d.methods
	switch {
	case !d.first:
		m.errs.Errorf(m.pos, "%s is a codec, so it must be the first handler", d.Label).
			Hintf("a pipeline has one codec; later handlers change messages with OnMessage and OnWrite")
	case d.last:
		m.errs.Errorf(m.pos, "nothing takes the messages of %s", d.Label).Hintf("add a handler after it, such as - type: ./handler.Echo")
	default:
		d.Decodes = m.optional(decodeShape)
		m.optional(encodeShape)
		d.forbid("a codec", "move it to a handler after the codec", "OnMessage", "OnWrite", "Serve")
	}
}

func (d *draft) readStage() {
	m := d.methods
	if f := m.byName["OnMessage"]; f != nil {
		if _, ends := lastShape.match(f, m.pos); ends {
			m.at(m.pos, f, "%s is not the last handler, but its OnMessage passes nothing on", d.Label).
				Hintf("make it OnMessage%s, or move it to the end", stageShape.text)
			return
		}
	}
	if f := m.byName["Encode"]; f != nil && d.first && !m.has("OnWrite") {
		if _, fits := encodeShape.match(f, m.pos); fits {
			m.at(m.pos, f, "%s has no Decode, so it is not a codec and its Encode would never be called", d.Label).
				Hintf("add Decode%s, or turn Encode into OnWrite%s", decodeShape.text, writeShape.text)
			return
		}
	}
	before := m.errs.Len()
	d.Stage = m.optional(stageShape)
	m.optional(writeShape)
	d.forbid("a stage", "only the last handler can have Serve; a stage blocks with c.Await", "Serve")
	if m.errs.Len() == before && !slices.ContainsFunc(handlerShapes, func(s shape) bool { return m.has(s.name) && s.name != "Encode" && s.name != "Decode" }) {
		m.orStub(m.errs.Errorf(m.pos, "%s has none of a handler's methods", d.Label).
			Notef(m.position(d.Type.Obj().Pos()), "%s is declared here", d.Type.Obj().Name()).
			Hintf("a codec has Decode%s, and a stage OnMessage%s", decodeShape.text, stageShape.text))
	}
}

func (d *draft) readLast() {
	m := d.methods
	d.forbid("the last handler", "nothing after it could write; move OnWrite to a stage before it", "OnWrite")
	switch onMessage := m.byName["OnMessage"]; {
	case onMessage != nil && m.has("Serve"):
		m.at(m.pos, m.byName["Serve"], "%s has both OnMessage and Serve", d.Label).
			Hintf("keep OnMessage to run on the loop, or Serve to run off it")
	case onMessage != nil:
		if _, passes := stageShape.match(onMessage, m.pos); passes {
			m.at(m.pos, onMessage, "%s is the last handler, but its OnMessage passes a message on", d.Label).
				Hintf("add a handler after it, or make it OnMessage%s", lastShape.text)
		} else if m.optional(lastShape) {
			d.Default = &Call{Method: "OnMessage"}
		}
	case m.has("Serve"):
		d.Default = &Call{Method: "Serve", Blocks: true, OneWay: m.take("Serve", m.pos, serveShape, oneWayShape) == 1}
	case len(d.spec.Routes) == 0:
		if m.checkAmbiguous("OnMessage") || m.checkAmbiguous("Serve") {
			return
		}
		m.orStub(m.errs.Errorf(m.pos, "%s is the last handler, but takes no messages", d.Label).
			Notef(m.position(d.Type.Obj().Pos()), "%s is declared here", d.Type.Obj().Name()).
			Hintf("add OnMessage%s, or Serve%s", lastShape.text, serveShape.text))
	}
}

func (d *draft) forbid(role, hint string, names ...string) {
	for _, name := range names {
		if f := d.methods.byName[name]; f != nil {
			d.methods.at(d.methods.pos, f, "%s is %s, so its %s would never be called", d.Label, role, name).Hintf("%s", hint)
		}
	}
}

// says returns what the handler's methods first say about a side, or nil.
func (d *draft) says(s side) types.Type {
	for _, f := range d.methods.facts {
		if f.side == s {
			return f.typ
		}
	}
	return nil
}

// cloning returns how a message of type t is copied for another goroutine.
func cloning(t types.Type) Cloning {
	if obj, _, _ := types.LookupFieldOrMethod(t, true, nil, "Clone"); obj != nil {
		if f, ok := obj.(*types.Func); ok {
			if _, fits := (shape{results: []slot{exactly(t)}}).match(f, token.Position{}); fits {
				return CloneByMethod
			}
		}
	}
	if types.Identical(t.Underlying(), bytesType) {
		return CloneBytes
	}
	return CloneNothing
}
