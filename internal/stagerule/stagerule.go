// Package stagerule reads the settings of HTTP's built-in stages, alike for the generator and
// for a server. Its errors quote no setting, since that may have come from a variable.
package stagerule

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

var errName = errors.New("a name has a character that HTTP does not allow in one")

// Split returns the items of a text, which is a list where it comes from one variable.
func Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// IsToken reports whether text can be the name of a method or a field.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// CheckIDField checks the field of a request's id, which is "" for the default.
func CheckIDField(name string) error {
	switch {
	case name != "" && !IsToken(name):
		return errName
	case slices.Contains([]string{"connection", "content-length", "content-type", "date", "transfer-encoding", "vary"}, strings.ToLower(name)):
		return errors.New("that field has a meaning of its own in a response")
	}
	return nil
}

// CheckMediaTypes checks a list of them.
func CheckMediaTypes(text string) error {
	for _, item := range Split(text) {
		kind, sub, _ := strings.Cut(item, "/")
		if !IsToken(kind) || !IsToken(sub) || strings.Contains(item, "*") {
			return errors.New("a media type has no wildcard and no parameter, as in application/x-protobuf")
		}
	}
	return nil
}
