package jsongen

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"
	"unsafe"
)

// A Writer makes one JSON text. It keeps its first error, and then yields no text.
//
// Each method first writes a prefix, such as `,"id":`. Every member and element has a
// comma before it, and the end of its container turns the first into a bracket, so
// the generated code has no need to know which one is first.
type Writer struct {
	buf   []byte
	err   error
	depth int
}

var writers = sync.Pool{New: func() any { return &Writer{buf: make([]byte, 0, 1024)} }}

// maxSpare is the size of the largest buffer that is used again.
const maxSpare = 1 << 20

// NewWriter returns an empty Writer, which Release or Take ends.
//
//go:noinline
func NewWriter() *Writer { return writers.Get().(*Writer) }

// Bytes returns the text, which is valid until Release.
func (w *Writer) Bytes() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.buf, nil
}

// Release lets w's buffer be used again.
func (w *Writer) Release() {
	if cap(w.buf) <= maxSpare {
		w.buf, w.err, w.depth = w.buf[:0], nil, 0
		writers.Put(w)
	}
}

// Take releases w, and returns a text that is the caller's to keep.
func (w *Writer) Take() ([]byte, error) {
	text, err := w.Bytes()
	if err == nil && cap(text) <= maxSpare {
		own := make([]byte, len(text))
		copy(own, text)
		text = own
	}
	w.Release()
	return text, err
}

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// start writes prefix, and returns the room after it, of at least size bytes. It copies
// a short prefix itself, which takes less time than the call of memmove would.
func (w *Writer) start(prefix string, size int) (room []byte) {
	at, n, text := len(w.buf), len(prefix), asBytes(prefix)
	if cap(w.buf)-at < n+size {
		w.buf = slices.Grow(w.buf, n+size)
	}
	w.buf = w.buf[:at+n]
	switch to := w.buf[at:]; {
	case n > 16:
		copy(to, text)
	case n >= 8:
		*(*[8]byte)(to), *(*[8]byte)(to[n-8:]) = [8]byte(text), [8]byte(text[n-8:])
	case n >= 4:
		*(*[4]byte)(to), *(*[4]byte)(to[n-4:]) = [4]byte(text), [4]byte(text[n-4:])
	case n > 0:
		to[0], to[n/2], to[n-1] = text[0], text[n/2], text[n-1]
	}
	return w.buf[at+n : cap(w.buf)]
}

// filled takes in the first n bytes of the room.
func (w *Writer) filled(n int) { w.buf = w.buf[:len(w.buf)+n] }

// asBytes is for a caller that only reads.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// The methods that generated code calls for each field are not inlined, which keeps
// a server with thousands of them quick to compile.

// Raw writes text as it is.
//
//go:noinline
func (w *Writer) Raw(text string) { w.buf = append(w.buf, text...) }

// Null writes null.
//
//go:noinline
func (w *Writer) Null(prefix string) { w.buf = append(append(w.buf, prefix...), "null"...) }

// Begin begins an object or an array, and returns what its end takes.
//
//go:noinline
func (w *Writer) Begin(prefix string) int {
	w.start(prefix, 0)
	return len(w.buf)
}

// EndObject ends an object.
//
//go:noinline
func (w *Writer) EndObject(start int) { w.end(start, '{', '}') }

// EndArray ends an array.
//
//go:noinline
func (w *Writer) EndArray(start int) { w.end(start, '[', ']') }

func (w *Writer) end(start int, opener, closer byte) {
	if start == len(w.buf) {
		w.buf = append(w.buf, opener, closer)
		return
	}
	w.buf[start] = opener
	w.buf = append(w.buf, closer)
}

// Bool writes true or false.
//
//go:noinline
func (w *Writer) Bool(prefix string, v bool) { w.buf = strconv.AppendBool(append(w.buf, prefix...), v) }

// Int writes an integer.
//
//go:noinline
func (w *Writer) Int(prefix string, v int64) {
	if v >= 0 {
		w.Uint(prefix, uint64(v))
		return
	}
	w.Raw(prefix)
	w.Uint("-", -uint64(v))
}

const maxDigits = len("18446744073709551615")

// Uint writes an integer.
//
//go:noinline
func (w *Writer) Uint(prefix string, v uint64) {
	n := 1
	for limit := uint64(10); v >= limit && n < maxDigits; limit *= 10 {
		n++
	}
	digits := w.start(prefix, n)[:n]
	for i := n - 1; i >= 0; i-- {
		digits[i], v = byte('0'+v%10), v/10
	}
	w.filled(n)
}

// Float64 writes a number in as few digits as will read back.
//
//go:noinline
func (w *Writer) Float64(prefix string, v float64) {
	// A decimal of few digits that reads back as v is the shortest that does.
	if n := int64(v*1000 + 0.5); v > 0 && v < 1e12 && float64(n)/1000 == v {
		w.Int(prefix, n/1000)
		if n %= 1000; n != 0 {
			w.buf = append(w.buf, '.', byte('0'+n/100), byte('0'+n/10%10), byte('0'+n%10))
			for w.buf[len(w.buf)-1] == '0' {
				w.buf = w.buf[:len(w.buf)-1]
			}
		}
		return
	}
	size := math.Abs(v)
	w.float(prefix, v, 64, size < 1e-6 || size >= 1e21)
}

// Float32 is Float64 for the smaller type.
//
//go:noinline
func (w *Writer) Float32(prefix string, v float32) {
	size := max(v, -v)
	w.float(prefix, float64(v), 32, size < 1e-6 || size >= 1e21)
}

func (w *Writer) float(prefix string, v float64, bits int, extreme bool) {
	b := append(w.buf, prefix...)
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		w.fail(&json.UnsupportedValueError{Value: reflect.ValueOf(v), Str: fmt.Sprint(v)})
	case !extreme || v == 0:
		b = strconv.AppendFloat(b, v, 'f', -1, bits)
	default:
		b = strconv.AppendFloat(b, v, 'e', -1, bits)
		if last := len(b) - 1; string(b[last-3:last]) == "e-0" { // JavaScript writes 1e-7
			b = append(b[:last-1], b[last])
		}
	}
	w.buf = b
}

// Number writes v as it is spelt, or 0 if it is empty.
func (w *Writer) Number(prefix string, v json.Number) {
	start := w.Begin(prefix)
	if v == "" {
		v = "0"
	}
	if w.Raw(string(v)); !isNumber(w.buf[start:]) {
		w.fail(fmt.Errorf("json: %q is not a number", string(w.buf[start:])))
	}
}

// Base64 writes v as a string, or null.
func (w *Writer) Base64(prefix string, v []byte) {
	if v == nil {
		w.Null(prefix)
		return
	}
	w.buf = append(base64.StdEncoding.AppendEncode(append(append(w.buf, prefix...), '"'), v), '"')
}

// Time writes v in the format of RFC 3339.
func (w *Writer) Time(prefix string, v time.Time) {
	b, err := v.AppendText(append(append(w.buf, prefix...), '"'))
	if err != nil {
		w.fail(err)
		return
	}
	w.buf = append(b, '"')
}

// Text writes the text of v as a string.
func (w *Writer) Text(prefix string, v encoding.TextMarshaler) {
	w.String(prefix, asString(w.textOf(v)))
}

func (w *Writer) textOf(v encoding.TextMarshaler) []byte {
	text, err := v.MarshalText()
	if err != nil {
		w.fail(fmt.Errorf("json: the MarshalText of %T: %w", v, err))
	}
	return text
}

// Any writes v, with a short cut for the usual scalars.
func (w *Writer) Any(prefix string, v any) {
	switch v := v.(type) {
	case nil:
		w.Null(prefix)
	case string:
		w.String(prefix, v)
	case bool:
		w.Bool(prefix, v)
	case int:
		w.Int(prefix, int64(v))
	case float64:
		w.Float64(prefix, v)
	default:
		w.Other(prefix, v)
	}
}

// Other has encoding/json write v.
func (w *Writer) Other(prefix string, v any) {
	if w.err != nil {
		return
	}
	w.Raw(prefix)
	if w.err = json.NewEncoder((*sink)(w)).Encode(v); w.err == nil {
		w.buf = w.buf[:len(w.buf)-len("\n")]
	}
}

type sink Writer

func (s *sink) Write(text []byte) (int, error) {
	s.buf = append(s.buf, text...)
	return len(text), nil
}

// Enter reports whether the caller is to write v, of a recursive type, and then call
// Leave. A very deep value goes to encoding/json, which can tell if it is a cycle.
func (w *Writer) Enter(prefix string, v any) bool {
	if w.depth == MaxDepth || w.err != nil {
		w.Other(prefix, v)
		return false
	}
	w.depth++
	return true
}

// Leave undoes Enter.
func (w *Writer) Leave() { w.depth-- }

// IsZero reports whether *v is the zero value.
func IsZero[T any](v *T) bool { return reflect.ValueOf(v).Elem().IsZero() }

// SaysZero asks v whether it is zero, unless it is nil or holds a nil pointer.
func SaysZero(v interface{ IsZero() bool }) bool {
	held := reflect.ValueOf(v)
	return v == nil || held.Kind() == reflect.Pointer && held.IsNil() || v.IsZero()
}
