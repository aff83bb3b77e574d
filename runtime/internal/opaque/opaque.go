// Package opaque lets a public type hold an internal value, which the runtime's
// packages can put in and take out and a program cannot. So package loop needs to
// export no constructor and no accessor for them.
package opaque

// A Box is what such a type is defined as.
type Box[T any] struct{ v T }

// Wrap returns the B that holds v.
func Wrap[B ~struct{ v T }, T any](v T) B { return B{v} }

// Open returns what b holds.
func Open[B ~struct{ v T }, T any](b B) T { return Box[T](b).v }
