package jsonplan

import (
	"fmt"
	"go/types"
	"hash/crc32"
	"reflect"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// Sums returns a checksum of all that the code of each type depends on. jsongen.Check
// makes the same ones by reflection, and says what goes into them.
func Sums(list []types.Type) (sums []uint32) {
	var listed typeutil.Map
	for _, t := range list {
		listed.Set(t, true)
	}
	for _, t := range list {
		s := summer{listed: &listed}
		s.add(t)
		sums = append(sums, crc32.ChecksumIEEE(s.text))
	}
	return sums
}

type summer struct {
	listed *typeutil.Map
	seen   typeutil.Map
	text   []byte
}

func (s *summer) part(t types.Type) {
	if s.listed.At(t) == nil && s.seen.Set(t, true) == nil {
		s.add(t)
	}
	s.text = append(s.text, ';')
}

func (s *summer) add(t types.Type) {
	for i, method := range []*types.Interface{marshaler, textMarshaler, unmarshaler, textUnmarshaler, zeroer, validator, hasStatus} {
		if types.Implements(t, method) {
			s.text = append(s.text, byte('A'+i))
		} else if types.Implements(types.NewPointer(t), method) {
			s.text = append(s.text, byte('a'+i))
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() != types.UnsafePointer {
			s.text = append(s.text, types.Typ[u.Kind()].Name()...)
		}
	case *types.Pointer:
		s.holder("ptr", u.Elem())
	case *types.Slice:
		s.holder("slice", u.Elem())
	case *types.Array:
		s.holder("array", u.Elem())
	case *types.Map:
		s.holder("map", u.Elem())
		s.part(u.Key())
	case *types.Struct:
		for i := range u.NumFields() {
			s.field(u.Field(i), reflect.StructTag(u.Tag(i)))
		}
	}
}

func (s *summer) holder(kind string, elem types.Type) {
	s.text = append(s.text, kind...)
	s.part(elem)
}

func (s *summer) field(v *types.Var, tag reflect.StructTag) {
	isParameter := slices.ContainsFunc(parameterTags, func(key string) bool { return tag.Get(key) != "" })
	if !v.Embedded() && (!v.Exported() || tag.Get("json") == "-" && !isParameter) {
		return
	}
	s.text = fmt.Appendf(s.text, "%s %t", v.Name(), v.Embedded())
	for _, key := range append([]string{"json", "loopgen"}, parameterTags...) {
		if value, ok := tag.Lookup(key); ok {
			s.text = fmt.Appendf(s.text, " %s:%q", key, value)
		}
	}
	s.part(v.Type())
}
