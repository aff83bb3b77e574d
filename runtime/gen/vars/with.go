package vars

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/loopgen/loopgen/internal/scalar"
)

// The functions here parse the values of a with:, by the types of their fields.

const errRange = rule("the value does not fit in the field's Go type")

// Int parses a signed integer.
func Int[T ~int | ~int8 | ~int16 | ~int32 | ~int64](text string) (T, error) {
	n, err := scalar.Int(text)
	if err == nil && int64(T(n)) != n {
		err = errRange
	}
	return T(n), err
}

// Uint parses an unsigned integer.
func Uint[T ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](text string) (T, error) {
	n, err := scalar.Uint(text)
	if err == nil && uint64(T(n)) != n {
		err = errRange
	}
	return T(n), err
}

// Float parses a finite number.
func Float[T ~float32 | ~float64](text string) (T, error) {
	x, err := scalar.Float(text)
	if err == nil && math.IsInf(float64(T(x)), 0) {
		err = errRange
	}
	return T(x), err
}

// Bool parses a boolean.
func Bool[T ~bool](text string) (T, error) {
	on, err := scalar.Bool(text)
	return T(on), err
}

// String takes any text.
func String[T ~string](text string) (T, error) { return T(text), nil }

// Duration parses one of either sign.
func Duration(text string) (time.Duration, error) { return scalar.Duration(text) }

// A Constant is one of a field's type, with the two names that a spec may call it by.
type Constant[T any] struct {
	Name, Short string
	Value       T
}

// Named returns a parser that takes the name of a constant, or else what parse does.
func Named[T any](parse func(string) (T, error), constants []Constant[T]) func(string) (T, error) {
	return func(text string) (T, error) {
		var words []string
		for _, c := range constants {
			if word := scalar.Fold(text); word == scalar.Fold(c.Name) || word == scalar.Fold(c.Short) {
				return c.Value, nil
			}
			words = append(words, c.Short)
		}
		got, err := parse(text)
		if err != nil {
			err = rule("expected one of " + strings.Join(words, ", "))
		}
		return got, err
	}
}

// OneOf reports whether a number or a string is written as one of texts.
func OneOf[T comparable](value T, texts ...string) bool {
	return slices.Contains(texts, fmt.Sprint(value))
}
