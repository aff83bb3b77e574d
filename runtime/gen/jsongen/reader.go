// Package jsongen is what generated code calls to read and write JSON, with the
// results of encoding/json. It differs from that package in refusing text that is
// not Unicode, in allowing a byte order mark, and in its limits on depth and memory.
//
// It is not for handlers, and may change in any release.
//
// Each type has a generated function that reads it and one that writes it. The reader
// is quickest with the keys in the order of the fields, and cuts strings from 1 KiB
// copies of the input. It keeps no path: an error finds its own by scanning again.
// go-faster/jx under the same code took a third longer, without case folding.
package jsongen

import (
	"bytes"
	"unsafe"
)

// MaxDepth is how deeply the arrays and objects that are read may nest.
const MaxDepth = 1000

// A Reader reads one JSON text. What it yields shares no memory with the text.
//
// Each function that reads a value is called at the value's first byte. The first
// error moves to the end of the text, where every loop ends, so only End reports it.
type Reader struct {
	// Strict refuses a member that its struct lacks.
	Strict bool
	// Budget, if there is one, has to agree to the memory of a large value.
	Budget Budget

	in    []byte
	pos   int
	depth int

	window   []byte // a copy of the text from windowAt on, from which strings are cut
	windowAt int

	held, reserved int // bytes of the value: so far, and that the Budget knows of

	report *report
}

// NewReader returns a Reader at the start of the value in text.
func NewReader(text []byte) Reader {
	r := Reader{in: text}
	if bytes.HasPrefix(text, []byte("\uFEFF")) {
		r.pos = len("\uFEFF")
	}
	r.space()
	return r
}

// Blank reports whether there is no value at all.
func (r *Reader) Blank() bool { return r.pos == len(r.in) }

// OnlyNull reports whether the whole value is null.
func (r *Reader) OnlyNull() bool {
	return r.peek() == 'n' && string(bytes.TrimRight(r.in[r.pos:], " \t\r\n")) == "null"
}

// End returns the first [Error], which may be that something follows the value, or
// else the refusal of the Budget.
func (r *Reader) End() error {
	if r.space(); r.pos < len(r.in) {
		r.unexpected("nothing after the value")
	}
	if r.failed() {
		return r.report.err
	}
	return nil
}

// peek returns 0 at the end.
func (r *Reader) peek() byte {
	if uint(r.pos) < uint(len(r.in)) {
		return r.in[r.pos]
	}
	return 0
}

// space skips any, and returns the next byte.
func (r *Reader) space() byte {
	for ; uint(r.pos) < uint(len(r.in)); r.pos++ {
		if c := r.in[r.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// Present reports whether the next value is other than null.
func (r *Reader) Present() bool { return r.peek() != 'n' }

// Null reads the next value if it is null.
func (r *Reader) Null() bool { return r.peek() == 'n' && r.word("null") }

func (r *Reader) word(want string) bool {
	for i := range len(want) {
		if r.peek() != want[i] {
			r.unexpected(want)
			return false
		}
		r.pos++
	}
	return true
}

// enter steps into an array or an object, and reports whether it has anything in it.
func (r *Reader) enter(closer byte) bool {
	if r.depth == MaxDepth {
		r.tooDeep()
		return false
	}
	r.pos++
	if r.space() == closer {
		r.pos++
		return false
	}
	r.depth++
	return true
}

// more follows an element or a member, and reports whether there is another.
func (r *Reader) more(closer byte) bool {
	switch r.space() {
	case ',':
		r.pos++
		r.space()
		return true
	case closer:
		r.pos++
		r.depth--
	default:
		r.unexpected("',' or '" + string(closer) + "'")
	}
	return false
}

// colon follows a key.
func (r *Reader) colon() {
	if r.space() != ':' {
		r.unexpected("':'")
		return
	}
	r.pos++
	r.space()
}

// skip checks the syntax of a value, and returns its text, or nil if that is bad.
func (r *Reader) skip() []byte {
	start := r.pos
	switch r.peek() {
	case '{':
		for more := r.enter('}'); more; more = r.more('}') {
			r.scanKey()
			r.skip()
		}
	case '[':
		for more := r.enter(']'); more; more = r.more(']') {
			r.skip()
		}
	case '"':
		r.scanString()
	case 't':
		r.word("true")
	case 'f':
		r.word("false")
	case 'n':
		r.word("null")
	default:
		r.scanNumber()
	}
	if r.failed() {
		return nil
	}
	return r.in[start:r.pos]
}

// Bool reads true or false. Like all that cannot be nil, it is unchanged by null.
func Bool[T ~bool](r *Reader, v *T) {
	switch r.peek() {
	case 't':
		*v = T(r.word("true"))
	case 'f':
		*v = T(!r.word("false"))
	default:
		r.nullOr(wantBool)
	}
}

// Pointer reads null into v, or else reports that *v is there to be read into.
func Pointer[T any](r *Reader, v **T) bool {
	if r.Null() {
		*v = nil
		return false
	}
	Make(r, v)
	return true
}

// Make allocates *v if it is nil.
func Make[T any](r *Reader, v **T) {
	if *v == nil {
		r.hold(unsafe.Sizeof(**v))
		*v = new(T)
	}
}
