package protoplan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

var (
	typeName  = regexp.MustCompile(`^[A-Z][A-Za-z0-9_]*$`)
	fieldName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
)

// CodecName returns the Go type of a phase's codec. The protocol's own phase has no name.
func CodecName(phase string, client bool) string {
	if client {
		return gotype.Capitalized(phase) + "ClientCodec"
	}
	return gotype.Capitalized(phase) + "Codec"
}

// declare claims a name in the package for what is at pos.
func (c *checker) declare(name string, pos position, what string) {
	if first, taken := c.Declared[name]; taken {
		c.errs.Errorf(pos, "%s would be called %s in Go, but that name is taken", what, name).
			Notef(first, "it is taken by %s", strings.Replace(c.what[name], "this ", "a ", 1)).Hintf("rename one of them")
		return
	}
	c.Declared[name], c.what[name] = pos, what
}

// checkMembers makes sure that the Go names of a struct's fields and methods differ.
func (c *checker) checkMembers(s *Struct) {
	methods := []string{"Clone", "String"}
	if s.Root {
		methods = append(methods, "AppendBinary", "MarshalBinary", "UnmarshalBinary")
	}
	for _, one := range s.Cases {
		if slices.Contains(methods, one.Union.Name) {
			c.errs.Errorf(c.Declared[one.Union.Name], "this union would be called %s in Go, which is a method of its case %s", one.Union.Name, s.Name).Hintf("rename the field")
		}
		methods = append(methods, one.Union.Name)
	}
	taken := map[string]*Field{}
	for _, f := range s.Fields {
		switch first := taken[f.GoName]; {
		case f.Role != Data:
		case slices.Contains(methods, f.GoName):
			c.errs.Errorf(f.Pos, "%s would be called %s in Go, which is a method of %s", f.Name, f.GoName, s.Name).Hintf("rename the field")
		case first != nil:
			c.errs.Errorf(f.Pos, "%s and %s would both be called %s in Go", first.Name, f.Name, f.GoName).Hintf("rename one of them")
		}
		taken[f.GoName] = f
	}
}
