package conn

import (
	"unique"
	"unsafe"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A Sender is the source of a datagram, and the address that it asked. It is zero
// on a stream.
type Sender = unique.Handle[sys.Route]

// A Tag says whom a handle's writes are for: a sender, and the request with a serial, or
// with 0 none in particular.
//
// The serial is in a blank field, which == and maps skip. So all the Conns of a connection
// are one key, and yet each knows the request that it came with.
//
// The language does not promise that a copy keeps a blank field. The compiler does keep
// it, and internal/e2e/replies would fail if it did not.
type Tag struct {
	Sender Sender
	_      uint32
}

type namedTag struct {
	sender Sender
	serial uint32
}

// NewTag is the only way to give a Tag a serial.
func NewTag(from Sender, serial uint32) Tag { return *(*Tag)(unsafe.Pointer(&namedTag{from, serial})) }

// Serial returns what NewTag was given.
func (t Tag) Serial() uint32 { return (*namedTag)(unsafe.Pointer(&t)).serial }

// A Writer is a pipeline's outbound half, seen from one handler.
type Writer[T any] interface {
	Scope() *Scope
	Write(T) error
	// Clone returns a message that shares no memory with a borrowed one.
	Clone(T) T
}

// A Handle is what loop.Conn is defined as. With a fifth word, the compiler would no
// longer keep it in registers.
type Handle[Out any] struct {
	scoped[Out]
	tag Tag
}

// scoped is embedded so that loop.Conn keeps its method, and is an AnyHandle.
type scoped[Out any] struct{ writer Writer[Out] }

func (h scoped[Out]) scope() *Scope {
	if h.writer == nil {
		return nil
	}
	return h.writer.Scope()
}

// An AnyHandle is a Handle, whatever it writes.
type AnyHandle interface{ scope() *Scope }

// ScopeOf is [Handle.Scope] for a handle of any type.
func ScopeOf(h AnyHandle) *Scope { return h.scope() }

// NewHandle returns the handle that writes through w.
func NewHandle[Out any](w Writer[Out], tag Tag) Handle[Out] { return Handle[Out]{scoped[Out]{w}, tag} }

// Scope is nil for the zero Handle.
func (h Handle[Out]) Scope() *Scope { return h.scope() }

// Writer returns what Write goes through.
func (h Handle[Out]) Writer() Writer[Out] { return h.writer }

// Tag returns whom the handle stands for.
func (h Handle[Out]) Tag() Tag { return h.tag }

// Tag returns that of the message or the callback in hand.
func (s *Scope) Tag() Tag { return NewTag(s.Sender, s.Serial) }

// Admit comes before a write, and returns why there may be none.
func (s *Scope) Admit(to Tag) error {
	if s.writes == writesOpen {
		return nil
	}
	return s.admit(to)
}

func (s *Scope) admit(to Tag) error {
	switch {
	case s.writes == writesShut:
		return executor.ErrClosed
	case s.writes == writesAddressed:
		s.transport.extra().recipient = to.Sender
	case s.writes == writesInTurn:
		return s.work.turns.Admit(to)
	case s.Stale(to):
		s.ReportFor(to, "dropping a late answer", ErrAnswered)
		return ErrAnswered
	}
	return nil
}
