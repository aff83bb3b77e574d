package plan

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// methods are those of a type that the spec names, promoted ones included.
type methods struct {
	*builder
	label  string
	pos    token.Position
	typ    *types.Named
	byName map[string]*types.Func
	facts  []shape.Fact
}

func (b *builder) methodsOf(t *types.Named, label string, pos token.Position) *methods {
	m := &methods{builder: b, label: label, pos: pos, typ: t, byName: map[string]*types.Func{}}
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f, ok := selection.Obj().(*types.Func); ok {
			m.byName[f.Name()] = f
		}
	}
	for _, f := range b.assumed.methods[t.Obj()] {
		m.byName[f.Name()] = f
	}
	return m
}

func (m *methods) has(name string) bool { return m.byName[name] != nil }

// take checks the method, if there is one, against the shapes that it may have,
// and returns the index of the one that it does have, or -1.
func (m *methods) take(name string, pos token.Position, shapes ...shape.Shape) int {
	f := m.byName[name]
	if f == nil {
		m.checkAmbiguous(name)
		return -1
	}
	if gotype.IsInvalid(f.Type()) {
		m.invalid(pos, f)
		return -1
	}
	for i, s := range shapes {
		if facts, ok := s.Match(f, pos); ok {
			m.facts = append(m.facts, facts...)
			return i
		}
	}
	m.wrongSignature(f, pos, shapes)
	return -1
}

func (m *methods) wrongSignature(f *types.Func, pos token.Position, shapes []shape.Shape) *diag.Diagnostic {
	name := f.Name()
	var want []string
	for _, s := range shapes {
		if s.Text != "" {
			want = append(want, name+s.Text)
		}
	}
	problem := "has the wrong signature"
	if shape.TakesReply(f) && !slices.ContainsFunc(shapes, shape.Shape.HasReply) {
		problem = "takes a loop.Reply, but only the last handler's OnMessage and routes are given one"
	}
	return m.errs.Errorf(pos, "%s.%s %s", m.label, name, problem).Once().
		Notef(m.position(f.Pos()), "it is %s%s", name, strings.TrimPrefix(gotype.String(f.Signature()), "func")).
		Hintf("it must be %s", strings.Join(want, ", or "))
}

// optional reports whether the type has the method, in that shape.
func (m *methods) optional(s shape.Shape) bool { return m.take(s.Name, m.pos, s) == 0 }

// checkAmbiguous catches a method that two embedded types both have, which Go
// then promotes from neither, and reports whether it did.
func (m *methods) checkAmbiguous(name string) bool {
	if obj, index, _ := types.LookupFieldOrMethod(m.typ, true, nil, name); obj != nil || index == nil {
		return false
	}
	m.errs.Errorf(m.pos, "%s embeds two types that have %s, so Go promotes neither", m.label, name).
		Notef(m.position(m.typ.Obj().Pos()), "%s is declared here", m.typ.Obj().Name()).
		Hintf("give it its own %s that calls them", name)
	return true
}

// at reports an error about f.
func (m *methods) at(pos token.Position, f *types.Func, format string, args ...any) *diag.Diagnostic {
	return m.errs.Errorf(pos, format, args...).Notef(m.position(f.Pos()), "%s is declared here", f.Name())
}

// synonyms are what other libraries call our methods.
var synonyms = map[string]string{
	"onconnect": "OnOpen", "ondisconnect": "OnClose", "ondata": "OnMessage", "onread": "OnMessage",
	"ontraffic": "OnMessage", "onrequest": "OnMessage", "ontimeout": "OnIdle",
}

// checkNearMisses rejects a method that looks meant for one of the shapes, since
// it would silently never be called.
func (m *methods) checkNearMisses(shapes []shape.Shape, routed map[string]bool) {
	for _, name := range slices.Sorted(maps.Keys(m.byName)) {
		f := m.byName[name]
		// Write is most likely io.Writer's, which happens to fit OnWrite.
		if routed[name] || name == "Write" || slices.ContainsFunc(shapes, func(s shape.Shape) bool { return s.Name == name }) {
			continue
		}
		best, least := shape.Shape{}, 3
		for _, s := range shapes {
			distance := diag.Distance(spec.Fold(name), spec.Fold(s.Name))
			if synonyms[spec.Fold(name)] == s.Name {
				distance = 2
			}
			// A name that is further off must also look the part.
			if distance < least && (s.Fits(f) || distance <= 1 && f.Exported() && strings.HasPrefix(s.Name, "On")) {
				best, least = s, distance
			}
		}
		if best.Name != "" && !m.has(best.Name) {
			m.at(m.pos, f, "%s has a method %s, which would never be called", m.label, name).Once().
				Hintf("did you mean %s? If not, give it a name that is less alike", best.Name)
		}
	}
}
