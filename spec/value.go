package spec

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// maxNumeral is the most bytes of a number or a duration. It bounds the cost
// of exact arithmetic.
const maxNumeral = 100

// Bool reads true, yes, y, on or 1, or false, no, n, off or 0, in any case.
func (v Value) Bool() (bool, error) {
	switch v.word() {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, v.expected("true or false")
}

// Int reads a whole number or a size: 42, -1, 1_000, 0x10, 64KiB, 1.5 MB. All
// units are powers of 1024. It refuses what has two readings, such as 010.
func (v Value) Int() (int64, error) {
	n, err := v.whole()
	if err != nil {
		return 0, err
	}
	if !n.IsInt64() {
		return 0, v.outOfRange()
	}
	return n.Int64(), nil
}

// Uint is like Int, for a number that is not negative.
func (v Value) Uint() (uint64, error) {
	n, err := v.whole()
	switch {
	case err != nil:
		return 0, err
	case n.Sign() < 0:
		return 0, v.expected("a number that is not negative")
	case !n.IsUint64():
		return 0, v.outOfRange()
	}
	return n.Uint64(), nil
}

// Float reads a finite number: all that Int does, and 0.5 or 1e-3.
func (v Value) Float() (float64, error) {
	n, err := v.number("a number")
	if err != nil {
		return 0, err
	}
	f, _ := n.Float64()
	if math.IsInf(f, 0) {
		return 0, v.outOfRange()
	}
	return f, nil
}

const (
	digits  = `\d+(?:_\d+)*`
	decimal = `(?:` + digits + `(?:\.\d*)?|\.\d+)`
)

var (
	basedNumber   = regexp.MustCompile(`^[-+]?0(?:x[\da-f_]+|o[0-7_]+|b[01_]+)$`)
	decimalNumber = regexp.MustCompile(`^([-+]?` + decimal + `(?:e[-+]?\d{1,3})?) ?(?:([kmgt])i?b?|b|bytes?)?$`)
	leadingZero   = regexp.MustCompile(`^[-+]?0[\d_]`)
	groupingPoint = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}\.\d{3}$`)
	commaInNumber = regexp.MustCompile(`^[-+]?\d+,\d`)
	durationTerm  = regexp.MustCompile(`^(` + decimal + `) ?(\pL+) ?`)
)

func (v Value) whole() (*big.Int, error) {
	if groupingPoint.MatchString(v.word()) {
		return nil, fmt.Errorf("%s is ambiguous, as the point may mark thousands or a fraction; write the number without it", v.describe())
	}
	n, err := v.number("a whole number or a size such as 64KiB")
	if err != nil {
		return nil, err
	}
	if !n.IsInt() {
		return nil, fmt.Errorf("%s does not come to a whole number", v.describe())
	}
	return n.Num(), nil
}

func (v Value) number(want string) (*big.Rat, error) {
	s := v.word()
	if basedNumber.MatchString(s) {
		if n, ok := new(big.Int).SetString(s, 0); ok {
			return new(big.Rat).SetInt(n), nil
		}
	}
	m := decimalNumber.FindStringSubmatch(s)
	switch {
	case commaInNumber.MatchString(s):
		return nil, v.ambiguousComma()
	case m == nil:
		return nil, v.expected(want)
	case leadingZero.MatchString(s):
		return nil, fmt.Errorf("%s is ambiguous, as a leading zero may mean octal; drop the zero, or write 0o for octal", v.describe())
	}
	unit := int64(1)
	if m[2] != "" {
		unit <<= 10 * (1 + strings.Index("kmgt", m[2]))
	}
	return times(m[1], unit), nil
}

// times multiplies a numeral that one of the patterns has matched.
func times(numeral string, unit int64) *big.Rat {
	n, _ := new(big.Rat).SetString(strings.ReplaceAll(numeral, "_", ""))
	return n.Mul(n, big.NewRat(unit, 1))
}

// Duration reads what time.ParseDuration does, and also 90 s, 5 min, 2 hours
// and 1d. Only 0 may go without a unit.
func (v Value) Duration() (time.Duration, error) {
	const want = "a duration such as 500ms, 90s or 5m"
	s := v.word()
	if commaInNumber.MatchString(s) {
		return 0, v.ambiguousComma()
	}
	if m := decimalNumber.FindStringSubmatch(s); m != nil && m[1] == s {
		if times(s, 1).Sign() != 0 {
			return 0, fmt.Errorf("%s needs a unit, as in %ss or %sms", v.describe(), s, s)
		}
		return 0, nil
	}

	rest, negative := strings.CutPrefix(s, "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	total := new(big.Rat)
	for more := true; more; more = rest != "" {
		m := durationTerm.FindStringSubmatch(rest)
		if m == nil || timeUnit(m[2]) == 0 {
			return 0, v.expected(want)
		}
		total.Add(total, times(m[1], int64(timeUnit(m[2]))))
		rest = rest[len(m[0]):]
	}
	if negative {
		total.Neg(total)
	}
	n := new(big.Int).Quo(total.Num(), total.Denom())
	if !n.IsInt64() {
		return 0, v.outOfRange()
	}
	return time.Duration(n.Int64()), nil
}

func timeUnit(name string) time.Duration {
	if len(name) > len("min") || name == "hrs" {
		name = strings.TrimSuffix(name, "s")
	}
	switch name {
	case "ns", "nsec", "nanosecond":
		return time.Nanosecond
	case "us", "µs", "μs", "usec", "microsecond":
		return time.Microsecond
	case "ms", "msec", "milli", "millisecond":
		return time.Millisecond
	case "s", "sec", "second":
		return time.Second
	case "m", "min", "minute":
		return time.Minute
	case "h", "hr", "hour":
		return time.Hour
	case "d", "day":
		return 24 * time.Hour
	}
	return 0
}

// word is a short scalar in lower case with single spaces, or else empty.
func (v Value) word() string {
	if v.Kind != Scalar || len(v.Text) > maxNumeral {
		return ""
	}
	return strings.ToLower(strings.Join(strings.Fields(v.Text), " "))
}

func (v Value) describe() string {
	switch v.Kind {
	case Scalar:
		return quote(v.Text)
	case List:
		return "a list"
	case Mapping:
		return "a mapping"
	}
	return "nothing"
}

func (v Value) expected(want string) error {
	return fmt.Errorf("expected %s, but found %s", want, v.describe())
}

func (v Value) outOfRange() error { return fmt.Errorf("%s is out of range", v.describe()) }

func (v Value) ambiguousComma() error {
	return fmt.Errorf("%s is ambiguous, as the comma may mark thousands or a fraction; write 1000 or 1.5", v.describe())
}
