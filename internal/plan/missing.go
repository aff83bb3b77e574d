package plan

import (
	"go/types"
	"maps"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// Missing returns the names that the generator would use if a package declared
// them, and that it does not. A method is written T.M.
func (s Source) Missing(by *spec.Spec, pkgPath string) map[string]bool {
	missing := map[string]bool{}
	for _, ref := range TypeRefs(by) {
		t := s.Lookup(*ref)
		if t == nil {
			path, _ := s.program.Resolve(ref.Package) // reported with the type
			missing[ref.Name] = missing[ref.Name] || path == pkgPath
			continue
		}
		for _, name := range NamesOf(t) {
			if ConstructorOf(name) != nil {
				break
			}
			if name.Pkg().Path() == pkgPath {
				for _, prefix := range []string{"New", "new"} {
					missing[prefix+gotype.Exported(name.Name())] = true
				}
			}
		}
		has := types.NewMethodSet(types.NewPointer(types.Unalias(t.Type())))
		receivers := slices.Concat(NamesOf(t), gotype.Embedded(t.Type()))
		for _, method := range methodsFor(by, ref) {
			for _, receiver := range receivers {
				if receiver.Pkg().Path() == pkgPath && has.Lookup(receiver.Pkg(), method) == nil {
					missing[receiver.Name()+"."+method] = true
				}
			}
		}
	}
	return missing
}

// methodsFor lists those that the generator looks for on the type that ref names.
func methodsFor(s *spec.Spec, ref *spec.TypeRef) []string {
	for i, state := range s.State {
		if ref == &s.State[i].Type && state.Scope == spec.ScopeServer {
			return shape.Names(shape.Run)
		} else if ref == &s.State[i].Type {
			return nil
		}
	}
	if slices.ContainsFunc(s.Services(), func(service *spec.State) bool { return ref == &service.Type }) {
		return shape.Names(shape.Run)
	}
	if slices.ContainsFunc(s.Groups, func(g spec.Group) bool { return ref == g.ChooserType || ref == g.Rejection.Type }) {
		return shape.Names(shape.Chooser, shape.Reject)
	}
	if slices.ContainsFunc(s.Listeners, func(l spec.Listener) bool { return ref == l.Acceptor }) {
		return shape.Names(shape.Acceptor...)
	}
	return slices.AppendSeq(shape.Names(shape.Handler...), maps.Keys(routedMethods(s, ref)))
}
