package plan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
)

// Read finds the handler's role in its methods, and reports what is wrong with them.
func (d *Draft) Read() {
	m := d.methods
	d.Events = nil
	before := m.errs.Len()
	d.checkNearMisses()
	misspelt := m.errs.Len() > before
	for _, s := range shape.Events {
		present := m.optional(s)
		if present {
			d.Events = append(d.Events, s.Name)
		}
	}
	switch {
	case misspelt: // the role may hang on that method
	case !d.last && (d.Entry.HasRoutes() || d.Entry.RouteBy.Value != ""):
		m.errs.Errorf(m.pos, "%s has routes, but is not the last handler", d.Label).Hintf("move it to the end of the list")
	case d.IsCodec():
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

// CheckPresent is Read for a handler that lacks methods. It asks only that those
// which it has are right, and gives it no role.
func (d *Draft) CheckPresent() {
	m := d.methods
	for _, r := range d.Entry.Routes {
		if !m.has(r.Method.Value) {
			d.misspeltRoute(r.Method)
		}
		m.take(r.Method.Value, r.Method.Pos, d.routeSignatures()...)
	}
	// A method that is added would hide a misspelt one from Read.
	d.checkNearMisses()
	for _, event := range shape.Events {
		m.optional(event)
	}
	if d.last {
		m.take("OnMessage", m.pos, shape.Last, shape.Replying)
		m.take("Serve", m.pos, shape.Serve, shape.OneWay)
	} else if d.first {
		m.optional(shape.Encode)
	}
}

func (d *Draft) checkNearMisses() {
	routed := map[string]bool{}
	for _, r := range d.Entry.Routes {
		routed[r.Method.Value] = true
	}
	d.methods.checkNearMisses(d.possibleShapes(), routed)
}

// possibleShapes are the methods that could be called on a handler in d's place.
// A likeness to any other, such as a helper named encode, is no mistake.
func (d *Draft) possibleShapes() []shape.Shape {
	m := d.methods
	return slices.DeleteFunc(append(slices.Clone(shape.Handler), shape.Replying), func(s shape.Shape) bool {
		switch s.Name {
		case "Decode", "Encode":
			return !d.first || d.last || m.has("OnMessage") || m.has("OnWrite")
		case "OnWrite":
			return d.last
		case "Serve":
			return !d.last || m.has("OnMessage") || d.Entry.HasRoutes()
		}
		return false
	})
}

// IsCodec reports whether the handler is meant as one. A handler that takes messages
// may have a Decode for its own purposes.
func (d *Draft) IsCodec() bool {
	m := d.methods
	if !m.has("Decode") {
		return false
	}
	return shape.Decode.Fits(m.byName["Decode"]) || d.first && !d.last && !m.has("OnMessage") && !m.has("OnWrite")
}

func (d *Draft) readCodec() {
	m := d.methods
	switch {
	case !d.first:
		hint := "a pipeline has one codec; later handlers change messages with OnMessage and OnWrite"
		if builtin.IsDescribed(m.fset, m.byName["Decode"]) {
			hint = "to read its messages from the frames of another codec, write codec: binary here"
		}
		m.errs.Errorf(m.pos, "%s is a codec, so it must be the first handler", d.Label).Hintf("%s", hint)
	case d.last:
		m.errs.Errorf(m.pos, "nothing takes the messages of %s", d.Label).Hintf("add a handler after it, such as - type: ./handler.Echo")
	default:
		d.Decodes = m.optional(shape.Decode)
		if d.Decodes {
			d.Traits = builtin.OfCodec(d.Type)
		}
		if builtin.IsDescribed(m.fset, m.byName["Decode"]) {
			d.Traits = builtin.Described
		}
		m.optional(shape.Encode)
		d.forbid("a codec", "move it to a handler after the codec", "OnMessage", "OnWrite", "Serve")
	}
}

func (d *Draft) readStage() {
	m := d.methods
	if f := m.byName["OnMessage"]; f != nil && (shape.Last.Fits(f) || shape.Replying.Fits(f)) {
		m.at(m.pos, f, "%s is not the last handler, but its OnMessage passes nothing on", d.Label).
			Hintf("make it OnMessage%s, or move it to the end", shape.Stage.Text)
		return
	}
	if f := m.byName["Encode"]; f != nil && d.first && !m.has("OnWrite") && shape.Encode.Fits(f) {
		m.at(m.pos, f, "%s has no Decode, so it is not a codec and its Encode would never be called", d.Label).
			Hintf("add Decode%s, or turn Encode into OnWrite%s", shape.Decode.Text, shape.Write.Text)
		return
	}
	before := m.errs.Len()
	d.Stage = m.optional(shape.Stage)
	m.optional(shape.Write)
	d.forbid("a stage", "only the last handler can have Serve; a stage blocks with c.Await", "Serve")
	if m.errs.Len() == before && !slices.ContainsFunc(shape.Handler, func(s shape.Shape) bool { return m.has(s.Name) && s.Name != "Encode" && s.Name != "Decode" }) {
		m.orStub(m.errs.Errorf(m.pos, "%s has none of a handler's methods", d.Label).
			Notef(m.position(d.Type.Obj().Pos()), "%s is declared here", d.Type.Obj().Name()).
			Hintf("a codec has Decode%s, and a stage OnMessage%s", shape.Decode.Text, shape.Stage.Text))
	}
}

func (d *Draft) readLast() {
	m := d.methods
	d.forbid("the last handler", "nothing after it could write; move OnWrite to a stage before it", "OnWrite")
	switch onMessage := m.byName["OnMessage"]; {
	case onMessage != nil && m.has("Serve"):
		m.at(m.pos, m.byName["Serve"], "%s has both OnMessage and Serve", d.Label).
			Hintf("keep OnMessage to run on the loop, or Serve to run off it")
	case onMessage != nil:
		if shape.Stage.Fits(onMessage) {
			m.at(m.pos, onMessage, "%s is the last handler, but its OnMessage passes a message on", d.Label).
				Hintf("add a handler after it, or make it OnMessage%s", shape.Last.Text)
			return
		}
		taken := m.take("OnMessage", m.pos, shape.Last, shape.Replying)
		if taken >= 0 {
			d.Default = &Call{Method: "OnMessage", Replies: taken == 1}
		}
	case m.has("Serve"):
		taken := m.take("Serve", m.pos, shape.Serve, shape.OneWay)
		d.Default = &Call{Method: "Serve", Blocks: true, OneWay: taken == 1}
	case !d.Entry.HasRoutes():
		if m.checkAmbiguous("OnMessage") || m.checkAmbiguous("Serve") {
			return
		}
		m.orStub(m.errs.Errorf(m.pos, "%s is the last handler, but takes no messages", d.Label).
			Notef(m.position(d.Type.Obj().Pos()), "%s is declared here", d.Type.Obj().Name()).
			Hintf("add OnMessage%s, or Serve%s", shape.Last.Text, shape.Serve.Text))
	}
}

func (d *Draft) forbid(role, hint string, names ...string) {
	for _, name := range names {
		if f := d.methods.byName[name]; f != nil {
			d.methods.at(d.methods.pos, f, "%s is %s, so its %s would never be called", d.Label, role, name).Hintf("%s", hint)
		}
	}
}

// cloning returns how a message of type t is copied for another goroutine.
func cloning(t types.Type) Cloning {
	clone := shape.Shape{Results: []shape.Slot{shape.Exactly(t)}}
	if f := gotype.Method(t, "Clone"); f != nil && clone.Fits(f) {
		return CloneByMethod
	}
	if types.Identical(t.Underlying(), gotype.Bytes) {
		return CloneBytes
	}
	return CloneNothing
}
