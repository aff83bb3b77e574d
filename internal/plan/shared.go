package plan

import (
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Shared is a function that a Planner's code calls, or else a value with a method in its
// place, of which the server has one.
type Shared struct {
	Entry spec.Handler
	Label string
	Func  *types.Func // which may stand for a variable that holds one
	Value *Value
}

// Shared returns what entry names, or nil after an error. It is a function with the
// signature of method, or a type that has the method.
func (t *Tree) Shared(entry spec.Handler, role string, method shape.Shape) *Shared {
	b, ref := t.b, *entry.Type
	if i := slices.IndexFunc(b.plan.Shared, func(s *Shared) bool { return s.Entry.Identity() == entry.Identity() }); i >= 0 {
		return b.plan.Shared[i]
	}
	s := &Shared{Entry: entry, Func: b.lookupFunc(ref)}
	if s.Func != nil {
		s.Label = s.Func.Pkg().Name() + "." + ref.Name
		if !b.checkFunc(s, role, method) {
			return nil
		}
	} else {
		if s.Value = b.concrete(ref); s.Value == nil || b.roleMethods(s.Value, ref.Pos, role, method) == nil {
			return nil
		}
		s.Label = s.Value.label()
	}
	b.plan.Shared = append(b.plan.Shared, s)
	return s
}

// IsShared reports whether entry is meant for [Tree.Shared], and is no stage.
func (t *Tree) IsShared(entry spec.Handler, method shape.Shape) bool {
	if entry.Type == nil {
		return false
	}
	if f := t.b.lookupFunc(*entry.Type); f != nil {
		return method.Fits(f)
	}
	name := t.b.typeName(*entry.Type)
	return name != nil && gotype.Method(name.Type(), method.Name) != nil && gotype.Method(name.Type(), shape.Stage.Name) == nil
}

// lookupFunc returns the function that ref names, or nil. It reports no errors.
func (p *program) lookupFunc(ref spec.TypeRef) *types.Func {
	path, _ := p.Resolve(ref.Package) // reported with the type
	if pkg := p.packages[path]; pkg != nil && pkg.Types != nil {
		return function(pkg.Types, ref.Name)
	}
	return nil
}

func (b *builder) checkFunc(s *Shared, role string, method shape.Shape) bool {
	f, pos := s.Func, s.Entry.Type.Pos
	switch {
	case b.lookupPackage(*s.Entry.Type) == nil:
	case gotype.IsInvalid(f.Type()):
		b.invalid(pos, f)
	case !method.Fits(f) || f.Signature().TypeParams().Len() > 0:
		b.errs.Errorf(pos, "%s is not %s", s.Label, role).
			Notef(b.position(f.Pos()), "it is %s%s", f.Name(), strings.TrimPrefix(gotype.String(f.Signature()), "func")).
			Hintf("name a func%s; if it needs arguments, name a type whose constructor takes them, and call it in that one's %s", method.Text, method.Name)
	case len(s.Entry.With) > 0:
		b.errs.Errorf(s.Entry.With[0].Key.Pos, "%s is a function, so it has no fields to set", s.Label).
			Hintf("name a type that has them, and a method %s%s", method.Name, method.Text)
	default:
		return b.checkName(pos, f.Pkg(), f.Name())
	}
	return false
}

func (b *builder) constructShared() {
	for _, s := range b.plan.Shared {
		if s.Value != nil {
			b.construct(s.Value, need{s.Label, s.Entry.Type.Pos, spec.ScopeServer}, s.Entry.With)
		}
	}
}
