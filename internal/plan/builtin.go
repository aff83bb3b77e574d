package plan

import (
	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/spec"
)

// handlerRef returns the type of h, or nil for a built-in that does not exist.
func handlerRef(h spec.Handler) *spec.TypeRef {
	for name, b := range builtin.Types {
		if h.Type == nil && spec.Fold(name) == spec.Fold(h.Codec.Value) {
			return &spec.TypeRef{Package: b.Path, Name: b.Name, Pos: h.Codec.Pos}
		}
	}
	return h.Type
}
