// Package wiregen is what the code of a protocol calls. Programs use package wire.
//
// That code reads a struct with a function of the message's bytes and an offset, which
// returns the offset of its end. The bytes stop where the innermost size does.
//
// Where no size is around a struct, a second version of the function says how many
// bytes it needs, and is not called again until those have come. If only a search or a
// walk finds the end, a third skips what it has seen. Writing leaves zeros for a size
// and fills them in, and checksums come last. A union has a field for each case, since
// an interface would allocate on each Write.
package wiregen

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
	"github.com/loopgen/loopgen/runtime/codec/wire"
	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// RunGoGenerateIfThisIsUndefinedV1 ties generated code to this version of the package.
const RunGoGenerateIfThisIsUndefinedV1 = true

// Writing is the offset of a mistake in a value that is being written.
const Writing = -1

// ErrMore says that a stream has yet to bring the bytes up to the offset beside it.
var ErrMore = errors.New("wiregen: more input is needed")

// An Integer is any that a field can have.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Wrong is a field that is not as expected.
func Wrong(field string, at int, expected, found string) error {
	return &wire.Error{Field: field, Offset: at, Expected: expected, Found: found, Err: framing.ErrMalformed}
}

// WrongNumber is Wrong for a number, which it shows in the base of what was expected.
func WrongNumber[T Integer](field string, at int, expected string, found T) error {
	if strings.HasPrefix(expected, "0x") && found >= 0 {
		return Wrong(field, at, expected, fmt.Sprintf("%#02x", uint64(found)))
	}
	return Wrong(field, at, expected, fmt.Sprintf("%d", found))
}

// WrongBytes is Wrong for bytes.
func WrongBytes[T ~[]byte | ~string](field string, at int, expected string, found T) error {
	const most = 32
	shown := showBytes([]byte(found[:min(len(found), most)]))
	if len(found) > most {
		shown += "..."
	}
	return Wrong(field, at, expected, shown)
}

// WrongLength is a size or a count that is not from low to high.
func WrongLength[T Integer](field string, at int, found, low, high T) error {
	err := &wire.Error{Field: field, Offset: at, Found: fmt.Sprintf("%d", found), Err: framing.ErrMalformed}
	if err.Expected = fmt.Sprintf("a length from %d to %d", low, high); low == high {
		err.Expected = fmt.Sprintf("a length of %d", low)
	}
	if found > high {
		err.Err = framing.ErrTooLong
	}
	return err
}

// Unended is a field whose terminator is not within its most bytes, or is not there at all.
func Unended(b []byte, at int, field, terminator string, most int) error {
	err := &wire.Error{Field: field, Offset: at, Expected: "an end of " + showBytes([]byte(terminator)), Found: "none", Err: framing.ErrMalformed}
	if len(b)-at >= most+len(terminator) {
		err.Expected, err.Err = err.Expected+" after at most "+count(most), framing.ErrTooLong
	}
	return err
}

// WrongSum is a checksum that is not that of its bytes.
func WrongSum[T Integer](field string, at int, expected, found T) error {
	hex := func(sum T) string { return fmt.Sprintf("%#02x", uint64(sum)) }
	return &wire.Error{Field: field, Offset: at, Expected: "the checksum " + hex(expected), Found: hex(found), Err: wire.ErrChecksum}
}

// Refused is an error of a type of the user's.
func Refused(field string, at int, err error) error {
	return &wire.Error{Field: field, Offset: at, Err: err}
}

// Cut is a field of size bytes, inside which b ends.
func Cut(b []byte, at int, field string, size int) error {
	return Wrong(field, at, count(size), count(len(b)-at))
}

// CutAmong is Cut for the first of some adjacent fields that b lacks.
func CutAmong(b []byte, at int, fields []string, sizes ...int) error {
	i := 0
	for ; i < len(sizes)-1 && at+sizes[i] <= len(b); i++ {
		at += sizes[i]
	}
	return Cut(b, at, fields[i], sizes[i])
}

// LeftOver is bytes between the last field and the end of its size.
func LeftOver(field string, at, end int) error {
	return Wrong(field, at, "its end", count(end-at)+" more")
}

func count(bytes int) string {
	if bytes == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// A contained is a mistake inside a size, which leaves the frame sound.
type contained struct{ cause *wire.Error }

func (c contained) Error() string { return c.cause.Error() }

// Contained marks err, from inside a size, as one that leaves the frame sound. A wrong
// checksum never does, since the size may be what was damaged.
func Contained(err error) error {
	if cause, ok := err.(*wire.Error); ok && cause.Err != wire.ErrChecksum { //nolint:errorlint // ours, and never wrapped
		return contained{cause}
	}
	return err
}

// Contain is Contained, for a reader that goes on. It returns the graver of the result and
// an earlier mistake, or else the earlier. Either may be nil.
func Contain(earlier, err error) error {
	if err = Contained(err); earlier == nil || err != nil && !IsContained(err) {
		return err
	}
	return earlier
}

// IsContained reports whether err is a mistake that leaves the frame sound.
func IsContained(err error) bool {
	_, ok := err.(contained) //nolint:errorlint // likewise
	return ok
}

// WithHeader makes a contained mistake a *wire.MessageError.
func WithHeader[T any](header T, err error) error {
	return &wire.MessageError[T]{Header: header, Err: err.(contained).cause} //nolint:errorlint // likewise
}

func isBadMessage(err error) bool {
	_, bare := err.(*wire.Error) //nolint:errorlint // what a user's type returned does not count
	return !bare && errors.Is(err, verdict.ErrBadMessage)
}

func noise(cause error) error { return fmt.Errorf("%w: %w", verdict.ErrNoise, cause) }

func overLimit(message string, limit, found int) error {
	return &wire.Error{
		Field: message, Expected: "at most " + count(limit) + " (max_frame)", Found: fmt.Sprintf("%d or more", found), Err: framing.ErrTooLong,
	}
}

func unfinished(message string, at int, expected string) error {
	return &wire.Error{Field: message, Offset: at, Expected: expected, Found: "the end of the input", Err: io.ErrUnexpectedEOF}
}

// Whole returns the error of an UnmarshalBinary, whose Decode took n of size bytes.
func Whole(message string, n, size int, err error) error {
	switch {
	case size == 0 || err == verdict.Drop: //nolint:errorlint // ours
		return Wrong(message, 0, "a message", "none")
	case err == nil && n < size:
		return LeftOver(message, n, size)
	}
	return err
}
