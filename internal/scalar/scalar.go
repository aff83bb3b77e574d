// Package scalar reads the single values of a spec: numbers, durations, addresses,
// and the references to variables in them. The generator reads a spec with it, and a
// server its variables, so the two cannot disagree.
//
// It knows nothing of YAML or of keys, and imports only the standard library.
package scalar

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
)

// An Error is a text that breaks a rule. Its message quotes the text.
type Error struct {
	message string
	rule    string // the same, with no part of the text
	want    string // if the whole text is not of the form
}

func (e *Error) Error() string { return e.message }

// Rule says what is wrong without quoting the text, which may be a secret.
func Rule(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.rule
	}
	return "the value is not valid"
}

// Wanted returns the want of an error from Expected, or "".
func Wanted(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.want
	}
	return ""
}

// Expected is the error of a text that is not what want describes.
func Expected(text, want string) error {
	e := misfit(text, want)
	e.want = want
	return e
}

// misfit is like Expected, for a part of a text.
func misfit(part, want string) *Error {
	return &Error{message: "expected " + want + ", but found " + Quote(part), rule: "expected " + want}
}

func fault(text, predicate string) error {
	return &Error{message: Quote(text) + " " + predicate, rule: "the value " + predicate}
}

// Fold lower-cases s and drops its separators.
func Fold(s string) string {
	return strings.Map(func(r rune) rune {
		if IsSeparator(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// IsSeparator reports whether r is an underscore, a hyphen or a space.
func IsSeparator(r rune) bool { return r == '_' || r == '-' || unicode.IsSpace(r) }

// Quote sets the user's text apart in a message, cut to a readable length.
func Quote(s string) string {
	const most = 60
	n := 0
	for i := range s {
		if n++; n > most {
			return strconv.Quote(s[:i]) + "..."
		}
	}
	return strconv.Quote(s)
}
