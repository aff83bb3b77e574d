package spec

import (
	"fmt"
	"time"

	"github.com/loopgen/loopgen/internal/scalar"
)

// Bool reads true, yes, y, on or 1, or false, no, n, off or 0, in any case.
func (v Value) Bool() (bool, error) { return readAs(v, scalar.Bool) }

// Int reads a whole number or a size: 42, -1, 1_000, 0x10, 64KiB, 1.5 MB. All
// units are powers of 1024. It refuses what has two readings, such as 010.
func (v Value) Int() (int64, error) { return readAs(v, scalar.Int) }

// Uint is like Int, for a number that is not negative.
func (v Value) Uint() (uint64, error) { return readAs(v, scalar.Uint) }

// Float reads a finite number: all that Int does, and 0.5 or 1e-3.
func (v Value) Float() (float64, error) { return readAs(v, scalar.Float) }

// Duration reads what time.ParseDuration does, and also 90 s, 5 min, 2 hours
// and 1d. Only 0 may go without a unit.
func (v Value) Duration() (time.Duration, error) { return readAs(v, scalar.Duration) }

// readAs reads v's text. If v is no scalar, the error says what it is instead.
func readAs[V any](v Value, read func(string) (V, error)) (V, error) {
	got, err := read(v.Text)
	if want := scalar.Wanted(err); want != "" {
		err = v.expected(want)
	}
	return got, err
}

func (v Value) word() string { return scalar.Word(v.Text) }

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
