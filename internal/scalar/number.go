package scalar

import (
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// MaxNumeral is the most bytes of a number or a duration. It bounds the cost
// of exact arithmetic.
const MaxNumeral = 100

// Bool reads true, yes, y, on or 1, or false, no, n, off or 0, in any case.
func Bool(text string) (bool, error) {
	switch Word(text) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, Expected(text, "true or false")
}

// Int reads a whole number or a size: 42, -1, 1_000, 0x10, 64KiB, 1.5 MB. All
// units are powers of 1024. It refuses what has two readings, such as 010.
func Int(text string) (int64, error) {
	n, err := whole(text)
	if err != nil {
		return 0, err
	}
	if !n.IsInt64() {
		return 0, outOfRange(text)
	}
	return n.Int64(), nil
}

// Uint is like Int, for a number that is not negative.
func Uint(text string) (uint64, error) {
	n, err := whole(text)
	switch {
	case err != nil:
		return 0, err
	case n.Sign() < 0:
		return 0, Expected(text, "a number that is not negative")
	case !n.IsUint64():
		return 0, outOfRange(text)
	}
	return n.Uint64(), nil
}

// Float reads a finite number: all that Int does, and 0.5 or 1e-3.
func Float(text string) (float64, error) {
	n, err := number(text, "a number")
	if err != nil {
		return 0, err
	}
	f, _ := n.Float64()
	if math.IsInf(f, 0) {
		return 0, outOfRange(text)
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

func whole(text string) (*big.Int, error) {
	if groupingPoint.MatchString(Word(text)) {
		return nil, fault(text, "is ambiguous, as the point may mark thousands or a fraction; write the number without it")
	}
	n, err := number(text, "a whole number or a size such as 64KiB")
	if err != nil {
		return nil, err
	}
	if !n.IsInt() {
		return nil, fault(text, "does not come to a whole number")
	}
	return n.Num(), nil
}

func number(text, want string) (*big.Rat, error) {
	s := Word(text)
	if basedNumber.MatchString(s) {
		if n, ok := new(big.Int).SetString(s, 0); ok {
			return new(big.Rat).SetInt(n), nil
		}
	}
	m := decimalNumber.FindStringSubmatch(s)
	switch {
	case commaInNumber.MatchString(s):
		return nil, ambiguousComma(text)
	case m == nil:
		return nil, Expected(text, want)
	case leadingZero.MatchString(s):
		return nil, fault(text, "is ambiguous, as a leading zero may mean octal; drop the zero, or write 0o for octal")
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
func Duration(text string) (time.Duration, error) {
	const want = "a duration such as 500ms, 90s or 5m"
	s := Word(text)
	if commaInNumber.MatchString(s) {
		return 0, ambiguousComma(text)
	}
	if m := decimalNumber.FindStringSubmatch(s); m != nil && m[1] == s {
		if times(s, 1).Sign() != 0 {
			return 0, &Error{message: Quote(text) + " needs a unit, as in " + s + "s or " + s + "ms", rule: "the value needs a unit, as in 90s or 500ms"}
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
			return 0, Expected(text, want)
		}
		total.Add(total, times(m[1], int64(timeUnit(m[2]))))
		rest = rest[len(m[0]):]
	}
	if negative {
		total.Neg(total)
	}
	n := new(big.Int).Quo(total.Num(), total.Denom())
	if !n.IsInt64() {
		return 0, outOfRange(text)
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

// Word is a short text in lower case with single spaces, or else empty.
func Word(text string) string {
	if len(text) > MaxNumeral {
		return ""
	}
	return strings.ToLower(strings.Join(strings.Fields(text), " "))
}

func outOfRange(text string) error { return fault(text, "is out of range") }

func ambiguousComma(text string) error {
	return fault(text, "is ambiguous, as the comma may mark thousands or a fraction; write 1000 or 1.5")
}
