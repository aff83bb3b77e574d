package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// checkMisspeltConstructor rejects a function that looks meant to construct v,
// which would silently be left a zero value.
func (b *builder) checkMisspeltConstructor(n need, v *Value) {
	for _, declared := range v.names() {
		t := declared.Obj()
		if b.dirOf(t.Pkg().Path()) == "" { // not the user's to rename
			continue
		}
		for _, name := range t.Pkg().Scope().Names() {
			if f := function(t.Pkg(), name); f != nil && makes(f, v.Type) && nearConstructor(name, t.Name()) {
				b.about(n, f, "%s has no constructor, and %s would never be called", n.label, name).Once().
					Hintf("did you mean New%s? If not, give it a name that is less alike", gotype.Exported(t.Name()))
			}
		}
	}
}

// nearConstructor allows a second edit only inside a long type name, since two
// edits also make GetSession and NewSessionAt.
func nearConstructor(name, typeName string) bool {
	name, typeName = spec.Fold(name), spec.Fold(typeName)
	distance := diag.Distance(name, "new"+typeName)
	return distance <= 1 || distance == 2 && len(typeName) >= 6 && strings.HasPrefix(name, "new") && !strings.Contains(name, typeName)
}

// misspeltRoute rejects the name of a missing method if it is almost that of one
// which could be a route and is none, and reports whether it did.
func (d *Draft) misspeltRoute(method spec.Text) bool {
	m, shapes := d.methods, d.routeSignatures()
	if m.errs.Len() > diag.MaxShown { // a search for each of many would be quadratic
		return false
	}
	routed := routedMethods(m.plan.Spec, d.Entry.Type)
	unused := slices.DeleteFunc(slices.Sorted(maps.Keys(m.byName)), func(name string) bool {
		return routed[name] || slices.ContainsFunc(shape.Handler, func(s shape.Shape) bool { return s.Name == name }) ||
			!slices.ContainsFunc(shapes, func(s shape.Shape) bool { return s.Fits(m.byName[name]) })
	})
	near, ok := diag.Nearest(method.Value, unused)
	if ok {
		m.errs.Errorf(method.Pos, "%s has no method %s", d.Label, method.Value).
			Notef(m.position(m.byName[near].Pos()), "no route uses %s", near).
			Hintf("did you mean %s? If not, give %[1]s a route, or declare %s yourself", near, method.Value)
	}
	return ok
}

// routedMethods returns those that any pipeline of s routes to on the type.
func routedMethods(s *spec.Spec, t *spec.TypeRef) map[string]bool {
	routed := map[string]bool{}
	for _, h := range Entries(s) {
		for _, r := range h.Routes {
			if h.Type != nil && t != nil && h.Type.Name == t.Name {
				routed[r.Method.Value] = true
			}
		}
	}
	return routed
}
