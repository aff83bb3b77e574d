package gotype

import (
	"go/types"
	"slices"
)

// Shares reports whether a copy of a value of type t may share memory with it that
// can change: through a slice, a pointer, a map or the like. A string cannot change.
func Shares(t types.Type) bool {
	if isImmutable(t) {
		return false
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	case *types.Array:
		return u.Len() > 0 && Shares(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return Shares(f.Type()) })
	}
	return true
}

// isImmutable knows the types of the standard library that are values to their
// users, though they have a pointer inside.
func isImmutable(t types.Type) bool {
	return Is(t, "time", "Time") || Is(t, "unique", "Handle") ||
		Is(t, "net/netip", "Addr") || Is(t, "net/netip", "AddrPort") || Is(t, "net/netip", "Prefix")
}
