package plan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// Ready and Close are common names, which a type may have for ends of its own. So one
// with another signature is an error only if the entry asks for it with ready: or close:.
// Package vet warns of those that look meant for the server.

// planReady and planClose follow the planning of e's constructor.
func (b *builder) planReady(e *stateEntry) {
	m := b.methodsOf(e.Type, e.label(), e.Entry.Type.Pos)
	if m.lifecycle(e.Entry.Ready, shape.Ready) < 0 || e.Entry.Ready == nil && e.Promotes("Ready", ArgState) {
		return
	}
	if e.Scope == spec.ScopeServer {
		e.Readies = true
		return
	}
	m.at(m.pos, m.byName["Ready"], "%s has %s scope, so its Ready would never be called", m.label, e.Scope).
		Hintf("/readyz runs off the loops, and asks only state of server scope; move Ready to such a state, or if it is not for /readyz, add ready: false")
}

func (b *builder) planClose(e *stateEntry) {
	m := b.methodsOf(e.Type, e.label(), e.Entry.Type.Pos)
	i := m.lifecycle(e.Entry.Close, shape.Close...)
	switch {
	case i < 0:
	case e.Entry.Close == nil && (e.Promotes("Close", ArgState) || e.Promotes("Close", ArgConfig)): // it is another's to close
	case e.Scope != spec.ScopeConnection:
		e.Closes, e.CloseFails = true, i == 0
	case e.Entry.Close != nil:
		m.at(m.pos, m.byName["Close"], "%s has connection scope, which the server does not close", m.label).
			Hintf("call Close from a handler's OnClose, and remove close: true")
	}
}

// lifecycle returns the index of the shape that the method has, or -1. The entry's key
// turns the method off, or makes it required.
func (m *methods) lifecycle(key *bool, shapes ...shape.Shape) int {
	name := shapes[0].Name
	f := m.byName[name]
	switch {
	case key == nil && f != nil:
		return slices.IndexFunc(shapes, func(s shape.Shape) bool { return s.Fits(f) })
	case key == nil || !*key:
		return -1
	case f != nil:
		return m.take(name, m.pos, shapes...)
	}
	ambiguous := m.checkAmbiguous(name)
	if !ambiguous {
		m.errs.Errorf(m.pos, "%s has no method %s", m.label, name).Hintf("add %s%s, or remove %s: true", name, shapes[0].Text, spec.Fold(name))
	}
	return -1
}

// Embedded returns the types of the fields through which s has a method, from the outside in.
func (s *State) Embedded(method string) (fields []types.Type) {
	obj, index, _ := types.LookupFieldOrMethod(s.Type, true, nil, method)
	if obj == nil {
		return nil
	}
	var t types.Type = s.Type
	for _, i := range index[:len(index)-1] {
		t, _ = gotype.Deref(t.Underlying().(*types.Struct).Field(i).Type())
		fields = append(fields, t)
	}
	return fields
}

// Promotes reports whether s has a method by embedding what its constructor is given,
// in an argument of that kind.
func (s *State) Promotes(method string, kind ArgKind) bool {
	if s.Constructor == nil {
		return false
	}
	for i, arg := range s.Constructor.Args {
		given := s.Constructor.Func.Signature().Params().At(i).Type()
		if arg.Kind == kind && slices.ContainsFunc(s.Embedded(method), func(field types.Type) bool { return Fills(given, field) }) {
			return true
		}
	}
	return false
}

// Fills reports whether a value of type given, or what it points to, can be that of an
// embedded field.
func Fills(given, field types.Type) bool {
	elem, _ := gotype.Deref(given)
	return types.Identical(elem, field) || types.IsInterface(field) && types.AssignableTo(given, field)
}
