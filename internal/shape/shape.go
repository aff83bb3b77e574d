// Package shape describes the signatures that the generator expects of methods, and
// reads from a method that has one what it says about the messages around it.
//
// It looks at one method at a time, and reports no errors: internal/plan decides
// which shapes a type may have, and whether its neighbours agree.
package shape

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A Shape is a signature that a method must have.
type Shape struct {
	Name            string
	Text            string // of the signature, for messages; empty if that of another stands for it
	Params, Results []Slot
}

// A Slot is one parameter or result. It is either a fixed type, or says
// something about the messages on one side of the handler.
type Slot struct {
	fixed  func(types.Type) bool
	admits func(types.Type) bool // nil for every type
	side   Side
	handle string // Conn or Reply, if the type is that one of package loop for the side's
}

// A Side is one of the four places where messages meet a handler.
type Side int

// The sides, in the order in which a message and its reply pass them.
const (
	SideIn      Side = iota // they come from the socket's direction
	SideNext                // and go on to the next handler
	SideAccepts             // the next handler writes them
	SideOut                 // and they go on towards the socket
)

// A Fact is what one method says about a side.
type Fact struct {
	Side   Side
	Type   types.Type
	Method *types.Func
	Handle string         // Conn or Reply, if it says so by the type of that parameter
	Pos    token.Position // in the spec
}

// Exactly is a slot for the type t.
func Exactly(t types.Type) Slot {
	return Slot{fixed: func(u types.Type) bool { return types.Identical(t, u) }}
}

// Named is a slot for a type of a package that need not be loaded.
func Named(path, name string) Slot {
	return Slot{fixed: func(t types.Type) bool { return gotype.Is(t, path, name) }}
}

// PointerTo is a slot for a pointer to such a type.
func PointerTo(path, name string) Slot {
	return Slot{fixed: func(t types.Type) bool {
		elem, pointer := gotype.Deref(t)
		return pointer && gotype.Is(elem, path, name)
	}}
}

// If returns s for only the types that admits is true of.
func (s Slot) If(admits func(types.Type) bool) Slot {
	s.admits = admits
	return s
}

// The slots that say something about a side.
var (
	Conn        = Slot{side: SideOut, handle: "Conn"}
	ReplyHandle = Slot{side: SideOut, handle: "Reply"}
	In          = Slot{side: SideIn}
	Next        = Slot{side: SideNext}
	Reply       = Slot{side: SideAccepts}
	Out         = Slot{side: SideOut}
)

// Slots that say nothing about any.
var (
	Value   = Slot{fixed: func(types.Type) bool { return true }}
	Error   = Exactly(gotype.Error)
	Context = Named("context", "Context")
)

// Match reports whether m has the shape, and what it then says about messages.
func (s Shape) Match(m *types.Func, pos token.Position) (facts []Fact, ok bool) {
	sig := m.Signature()
	if sig.Variadic() || sig.Params().Len() != len(s.Params) || sig.Results().Len() != len(s.Results) {
		return nil, false
	}
	vars := slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables())
	for i, slot := range slices.Concat(s.Params, s.Results) {
		t := vars[i].Type()
		if slot.admits != nil && !slot.admits(t) {
			return nil, false
		}
		if slot.fixed != nil {
			if !slot.fixed(t) {
				return nil, false
			}
			continue
		}
		if slot.handle != "" {
			args, ok := gotype.Args(t, gotype.Loop, slot.handle)
			if !ok {
				return nil, false
			}
			t = args[0]
		}
		facts = append(facts, Fact{slot.side, t, m, slot.handle, pos})
	}
	return facts, true
}

// Fits reports whether m has the shape. Its name plays no part.
func (s Shape) Fits(m *types.Func) bool {
	_, ok := s.Match(m, token.Position{})
	return ok
}

// HasReply reports whether a method of the shape takes a loop.Reply.
func (s Shape) HasReply() bool {
	return slices.ContainsFunc(s.Params, func(slot Slot) bool { return slot.handle == ReplyHandle.handle })
}

// TakesReply reports whether m takes a loop.Reply, whatever its shape.
func TakesReply(m *types.Func) bool {
	isReply := func(param *types.Var) bool { return gotype.Is(param.Type(), gotype.Loop, ReplyHandle.handle) }
	return slices.ContainsFunc(slices.Collect(m.Signature().Params().Variables()), isReply)
}

// Names returns the name of each shape.
func Names(shapes ...Shape) (names []string) {
	for _, s := range shapes {
		names = append(names, s.Name)
	}
	return names
}
