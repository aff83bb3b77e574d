// Package wire goes with the packages that loopgen writes for a spec's protocols. It
// has their errors, and reads their messages without a server. It builds on any system.
//
// No input makes a generated package panic, allocate by a length that it was only told,
// or take more than linear time. After a false start, framing: resync looks again from
// the next byte. Only if it would read the input more than eight times, and 256 KiB
// besides, does it skip all that a false start claimed.
//
// A package's Codec and ClientCodec allocate only for a string, and for lists past the
// 8 KiB of each type that they keep. They let those go after an error, or an input of
// over 64 KiB. A case that is by_pointer costs an allocation to make. A message's
// UnmarshalBinary copies its input.
package wire

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// ErrChecksum is the Err of a checksum that is wrong. It is a codec.ErrMalformed.
var ErrChecksum = fmt.Errorf("%w: wrong checksum", framing.ErrMalformed)

// An Error is a field that cannot be read or written.
type Error struct {
	Field  string // as in Request.count
	Offset int    // from the start of the message, with any escapes undone; -1 when writing

	Expected, Found string // both empty if Err is from a type of the user's

	// Err is codec.ErrMalformed, codec.ErrTooLong, ErrChecksum, io.ErrUnexpectedEOF, or
	// what a type of the user's returned.
	Err error
}

func (e *Error) Error() string {
	where := fmt.Sprintf("%s at byte %d", e.Field, e.Offset)
	if e.Offset < 0 {
		where = "cannot write " + e.Field
	}
	if e.Expected == "" {
		return fmt.Sprintf("%s: %v", where, e.Err)
	}
	return fmt.Sprintf("%s: expected %s, but found %s", where, e.Expected, e.Found)
}

func (e *Error) Unwrap() error { return e.Err }

// A MessageError is a bad message in a sound frame, so the connection can go on. It is
// a codec.ErrBadMessage. A protocol's package has a name for it, such as RequestError.
type MessageError[T any] struct {
	// Header is a copy of the message as far as it could be read. The field with the
	// mistake, and those after it inside the same size, may be zero or wrong.
	Header T
	Err    *Error
}

func (e *MessageError[T]) Error() string { return e.Err.Error() }

func (e *MessageError[T]) Unwrap() []error { return []error{verdict.ErrBadMessage, e.Err} }
