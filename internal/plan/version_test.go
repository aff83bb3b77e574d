package plan

import (
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// A test cannot fetch a newer Go, so these are the errors that one leaves.
func TestBinaryTooOld(t *testing.T) {
	parser := packages.Error{Kind: packages.ParseError, Pos: "a.go:3:9", Msg: "method must have no type parameters"}
	compiler := func(text string) packages.Error {
		return packages.Error{Kind: packages.ListError, Msg: "# a\n./a.go:3:9: " + text}
	}
	for _, c := range []struct {
		name, module string
		errors       []packages.Error
		typeError    string
		tooOld       bool
	}{
		{"new syntax", "1.999.0", []packages.Error{parser}, "", true},
		{"new syntax, and no output yet", "1.999", []packages.Error{compiler("undefined: Main"), parser}, "", true},
		{"new semantics", "1.999", nil, "unknown field X in struct literal", true},
		{"nothing new", "1.999", nil, "package requires newer Go version go1.999", false},
		{"a mistake in any Go", "1.999", []packages.Error{compiler("syntax error: unexpected }"), parser}, "", false},
		{"no output yet", "1.999", []packages.Error{compiler("undefined: Main")}, "undefined: Main", false},
		{"a module for this Go", "1.26.999", []packages.Error{parser}, "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			pkg := &packages.Package{Module: &packages.Module{GoVersion: c.module}, Errors: c.errors}
			if c.typeError != "" {
				pkg.TypeErrors = []types.Error{{Msg: c.typeError}}
			}
			err := (&program{packages: map[string]*packages.Package{"a": pkg}}).checkGoVersion()
			if got := err != nil && strings.Contains(err.Error(), "this loopgen is too old"); got != c.tooOld {
				t.Errorf("got %v", err)
			}
		})
	}
}
