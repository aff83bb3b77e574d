package typed

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// Each function here parses the text of a parameter into *v, which then shares no memory
// with it, or else notes a problem under the parameter's name.

// String takes UTF-8.
func String[T ~string](p *Problems, name string, text []byte, v *T) {
	if !utf8.Valid(text) {
		p.Add(name, "must be UTF-8")
		return
	}
	*v = T(text)
}

// Raw takes any bytes, as a header or a cookie may have.
func Raw[T ~string | ~[]byte](_ *Problems, _ string, text []byte, v *T) { *v = T(string(text)) }

// Int takes a decimal integer.
func Int[T ~int | ~int8 | ~int16 | ~int32 | ~int64](p *Problems, name string, text []byte, v *T) {
	bits := 8 * int(unsafe.Sizeof(*v))
	n, err := strconv.ParseInt(string(text), 10, bits)
	if err != nil {
		p.notInteger(name, errors.Is(err, strconv.ErrRange), -1<<(bits-1), 1<<(bits-1)-1)
		return
	}
	*v = T(n)
}

// Uint takes a decimal integer with no sign.
func Uint[T ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](p *Problems, name string, text []byte, v *T) {
	bits := 8 * int(unsafe.Sizeof(*v))
	n, err := strconv.ParseUint(string(text), 10, bits)
	if err != nil {
		p.notInteger(name, errors.Is(err, strconv.ErrRange) || bytes.HasPrefix(text, []byte("-")), 0, math.MaxUint64>>(64-bits))
		return
	}
	*v = T(n)
}

func (p *Problems) notInteger(name string, outOfRange bool, least int64, most uint64) {
	if outOfRange {
		p.Add(name, fmt.Sprintf("must be an integer from %d to %d", least, most))
	} else {
		p.Add(name, "must be an integer")
	}
}

// Float takes a finite number, since NaN would pass every min and max.
func Float[T ~float32 | ~float64](p *Problems, name string, text []byte, v *T) {
	x, err := strconv.ParseFloat(string(text), 8*int(unsafe.Sizeof(*v)))
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		p.Add(name, "must be a number")
		return
	}
	*v = T(x)
}

// Bool takes on and off too, as a checkbox sends the first.
func Bool[T ~bool](p *Problems, name string, text []byte, v *T) {
	switch {
	case httpmsg.EqualFold(text, "true"), httpmsg.EqualFold(text, "on"), string(text) == "1":
		*v = true
	case httpmsg.EqualFold(text, "false"), httpmsg.EqualFold(text, "off"), string(text) == "0":
		*v = false
	default:
		p.Add(name, "must be true or false")
	}
}

// Duration takes what time.ParseDuration does.
func Duration(p *Problems, name string, text []byte, v *time.Duration) {
	d, err := time.ParseDuration(string(text))
	if err != nil {
		p.Add(name, "must be a duration such as 90s or 1h30m")
		return
	}
	*v = d
}

// Time takes RFC 3339.
func Time(p *Problems, name string, text []byte, v *time.Time) {
	if i := len(text) - len("+00:00"); i > 0 && text[i] == ' ' { // a plus sign that a query did not escape
		text = bytes.Clone(text)
		text[i] = '+'
	}
	if v.UnmarshalText(text) != nil {
		p.Add(name, "must be a time such as 2006-01-02T15:04:05Z")
	}
}

// httpDate is the form that RFC 9110 has a sender use.
const httpDate = "Mon, 02 Jan 2006 15:04:05 GMT"

// Date takes a time in a header: in one of HTTP's three forms, or in that of RFC 3339.
func Date(p *Problems, name string, text []byte, v *time.Time) {
	for _, layout := range [...]string{httpDate, time.RFC3339, time.RFC850, time.ANSIC} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			*v = t
			return
		}
	}
	p.Add(name, "must be a date such as "+httpDate)
}

// Parsed notes the result of a parameter's UnmarshalText.
func (p *Problems) Parsed(name string, err error) {
	if err != nil {
		p.Add(name, "is not valid: "+err.Error())
	}
}

// New gives an optional parameter a value to parse into.
func New[T any](v **T) *T {
	*v = new(T)
	return *v
}

// Append gives a repeated parameter one more value to parse into.
func Append[S ~[]T, T any](v *S) *T {
	*v = append(*v, *new(T))
	return &(*v)[len(*v)-1]
}

// Clear undoes what a type's own UnmarshalJSON may have put in a parameter.
func Clear[T any](v *T) { *v = *new(T) }

// Shorter reports whether text has fewer than n characters.
//
//go:noinline
func Shorter[T ~string](text T, n int) bool {
	return len(text)/utf8.UTFMax < n && utf8.RuneCountInString(string(text)) < n
}

// Longer reports whether text has more than n characters.
//
//go:noinline
func Longer[T ~string](text T, n int) bool {
	return len(text) > n && utf8.RuneCountInString(string(text)) > n
}
