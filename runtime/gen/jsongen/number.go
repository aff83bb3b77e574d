package jsongen

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"unsafe"
)

type (
	signed interface {
		~int | ~int8 | ~int16 | ~int32 | ~int64
	}
	unsigned interface {
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
	}
)

func bitsOf[T any](v *T) int { return int(unsafe.Sizeof(*v)) * 8 }

// Int reads an integer.
func Int[T signed](r *Reader, v *T) {
	if n, ok := r.natural(); ok && uint64(T(n)) == n {
		*v = T(n)
	} else if n, ok := r.signed(bitsOf(v), ok); ok {
		*v = T(n)
	}
}

// Uint reads an integer that is not negative.
func Uint[T unsigned](r *Reader, v *T) {
	if n, ok := r.natural(); ok && uint64(T(n)) == n {
		*v = T(n)
	} else if n, ok := r.unsigned(bitsOf(v), ok); ok {
		*v = T(n)
	}
}

// Float reads a number.
func Float[T ~float32 | ~float64](r *Reader, v *T) {
	if x, ok := r.float(bitsOf(v)); ok {
		*v = T(x)
	}
}

// Number reads a number, or a string that holds one, as it is spelt.
func Number(r *Reader, v *json.Number) {
	switch start := r.pos; {
	case r.peek() == '"':
		text := r.own(r.scanString())
		if !isNumber(text) {
			r.fail(start, "must be "+wantNumber)
		}
		*v = json.Number(asString(text))
	case r.numberText(wantNumber) != nil:
		*v = json.Number(asString(r.own(span{start: start, end: r.pos})))
	}
}

// natural reads the usual integer, of 1 to 18 digits with no sign, or else nothing.
func (r *Reader) natural() (n uint64, ok bool) {
	text := r.in[r.pos:]
	i := 0
	for ; i < len(text); i++ {
		c := text[i]
		if !isDigit(c) {
			if c == '.' || c|0x20 == 'e' {
				return 0, false
			}
			break
		}
		n = n*10 + uint64(c-'0')
	}
	if i == 0 || i > 18 || i > 1 && text[0] == '0' {
		return 0, false
	}
	r.pos += i
	return n, true
}

// integerText returns the text of an integer that natural has not read, or has read
// in vain.
func (r *Reader) integerText(read bool) (text []byte, start int) {
	for read && r.pos > 0 && isDigit(r.in[r.pos-1]) {
		r.pos--
	}
	start = r.pos
	return r.numberText(wantInteger), start
}

func (r *Reader) signed(bits int, read bool) (int64, bool) {
	text, start := r.integerText(read)
	if text == nil {
		return 0, false
	}
	return r.parseInt(text, start, bits, "")
}

func (r *Reader) unsigned(bits int, read bool) (uint64, bool) {
	text, start := r.integerText(read)
	if text == nil {
		return 0, false
	}
	return r.parseUint(text, start, bits, "")
}

// parseInt begins the reason of a failure with subject.
func (r *Reader) parseInt(text []byte, offset, bits int, subject string) (int64, bool) {
	n, err := strconv.ParseInt(asString(text), 10, bits)
	if err != nil {
		r.fail(offset, subject+"must be "+intRange(bits))
	}
	return n, err == nil
}

func (r *Reader) parseUint(text []byte, offset, bits int, subject string) (uint64, bool) {
	n, err := strconv.ParseUint(asString(text), 10, bits)
	if err != nil {
		r.fail(offset, subject+"must be "+uintRange(bits))
	}
	return n, err == nil
}

func intRange(bits int) string {
	most := int64(math.MaxInt64) >> (64 - bits)
	return fmt.Sprintf("an integer from %d to %d", -most-1, most)
}

func uintRange(bits int) string {
	return fmt.Sprintf("an integer from 0 to %d", uint64(math.MaxUint64)>>(64-bits))
}

const outOfRange = "is too large a number"

func (r *Reader) float(bits int) (float64, bool) {
	if bits == 64 {
		if x, ok := r.decimal(); ok {
			return x, true
		}
	}
	start := r.pos
	text := r.numberText(wantNumber)
	if text == nil {
		return 0, false
	}
	x, err := strconv.ParseFloat(asString(text), bits)
	if err != nil {
		r.fail(start, outOfRange)
	}
	return x, err == nil
}

// exactDigits is how many decimal digits a float64 always tells apart.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// decimal reads the usual number, with few digits and no sign or exponent, or else
// nothing. The digits and the power of ten are exact, so their quotient is rounded once.
func (r *Reader) decimal() (float64, bool) {
	text := r.in[r.pos:]
	var n int64
	i, point := 0, 0
	for ; i < len(text); i++ {
		if c := text[i]; isDigit(c) {
			n = n*10 + int64(c-'0')
		} else if c == '.' && point == 0 && i > 0 {
			point = i + 1
		} else if c|0x20 == 'e' {
			return 0, false
		} else {
			break
		}
	}
	if i == 0 || i > exactDigits || i == point || i > 1 && text[0] == '0' && point != 2 {
		return 0, false
	}
	r.pos += i
	if point == 0 {
		return float64(n), true
	}
	return float64(n) / powersOfTen[i-point], true
}

// numberText reads a number. It returns nil for null, and on failure.
func (r *Reader) numberText(want string) []byte {
	if c := r.peek(); c != '-' && !isDigit(c) {
		r.nullOr(want)
		return nil
	}
	return r.scanNumber()
}

func (r *Reader) scanNumber() []byte {
	start := r.pos
	size, ok := numberSize(r.in[start:])
	r.pos += size
	switch {
	case ok:
		return r.in[start:r.pos]
	case size == 0:
		r.unexpected("a value")
	default:
		r.unexpected("a digit")
	}
	return nil
}

// numberSize returns that of the number that text begins with, or else the offset
// at which a digit is missing.
func numberSize(text []byte) (i int, ok bool) {
	has := func(a, b byte) bool {
		if i < len(text) && (text[i] == a || text[i] == b) {
			i++
			return true
		}
		return false
	}
	digits := func() bool {
		start := i
		for i < len(text) && isDigit(text[i]) {
			i++
		}
		return i > start
	}
	has('-', '-')
	ok = has('0', '0') || digits()
	if ok && has('.', '.') {
		ok = digits()
	}
	if ok && has('e', 'E') {
		has('+', '-')
		ok = digits()
	}
	return i, ok
}

func isNumber(text []byte) bool {
	size, ok := numberSize(text)
	return ok && size == len(text)
}

func isDigit(c byte) bool { return c-'0' <= 9 }
