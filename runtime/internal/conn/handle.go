package conn

import (
	"unique"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A Sender is the source of a datagram, and the address that it asked. It is zero
// on a stream.
type Sender = unique.Handle[sys.Route]

// A Writer is a pipeline's outbound half, seen from one handler.
type Writer[T any] interface {
	Write(T) error
	// Clone returns a message that shares no memory with a borrowed one.
	Clone(T) T
}

// A Handle is what loop.Conn is defined as.
type Handle[Out any] struct {
	scoped
	writer Writer[Out]
	sender Sender
}

// scoped is embedded so that loop.Conn keeps its method, and is an AnyHandle.
type scoped struct{ s *Scope }

func (h scoped) scope() *Scope { return h.s }

// An AnyHandle is a Handle, whatever it writes.
type AnyHandle interface{ scope() *Scope }

// ScopeOf is [Handle.Scope] for a handle of any type.
func ScopeOf(h AnyHandle) *Scope { return h.scope() }

// NewHandle returns the handle that writes through w, to the sender in hand.
func NewHandle[Out any](s *Scope, w Writer[Out]) Handle[Out] {
	return Handle[Out]{scoped{s}, w, s.Sender}
}

// Scope is nil for the zero Handle.
func (h Handle[Out]) Scope() *Scope { return h.s }

// Writer returns what Write goes through.
func (h Handle[Out]) Writer() Writer[Out] { return h.writer }

// Sender returns whom the handle stands for on a UDP listener.
func (h Handle[Out]) Sender() Sender { return h.sender }

// Accepts reports whether a message may be written, and on UDP notes whom it is for.
func (s *Scope) Accepts(to Sender) bool {
	if s != nil && s.writes == writesAddressed {
		s.transport.extras.recipient = to
	}
	return s != nil && s.writes != writesShut
}
