package gofile

import (
	"go/token"
	"strconv"
)

// A Scope is a set of names that must differ.
type Scope map[string]bool

// NewScope returns a Scope that has those names already.
func NewScope(taken ...string) Scope {
	s := Scope{}
	for _, name := range taken {
		s[name] = true
	}
	return s
}

// Claim returns want, or if that is not free, want with a number.
func (s Scope) Claim(want string) string {
	name := want
	for i := 2; s[name] || token.IsKeyword(name); i++ {
		name = want + strconv.Itoa(i)
	}
	s[name] = true
	return name
}
