package jsongen

import (
	"encoding"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
)

// A Type is one that a server has code for.
type Type struct {
	Of  any    // a nil pointer to it
	Sum uint32 // as the generator saw it
}

// Check fails if a type has changed since its code was written. The sum is of the kinds,
// fields, tags and methods that JSON and typed routes depend on, down to the other types in the list.
// jsonplan.Sums is the generator's half.
func Check(list []Type) error {
	listed := make(map[reflect.Type]bool, len(list))
	for _, t := range list {
		listed[reflect.TypeOf(t.Of).Elem()] = true
	}
	for _, t := range list {
		s, typ := summer{listed: listed, seen: map[reflect.Type]bool{}}, reflect.TypeOf(t.Of).Elem()
		if s.add(typ); crc32.ChecksumIEEE(s.text) != t.Sum {
			return fmt.Errorf("%s has changed since its JSON code was generated: run go generate", typ)
		}
	}
	return nil
}

type summer struct {
	listed, seen map[reflect.Type]bool
	text         []byte
}

func (s *summer) part(t reflect.Type) {
	if !s.listed[t] && !s.seen[t] {
		s.seen[t] = true
		s.add(t)
	}
	s.text = append(s.text, ';')
}

var methods = []reflect.Type{
	reflect.TypeFor[json.Marshaler](), reflect.TypeFor[encoding.TextMarshaler](),
	reflect.TypeFor[json.Unmarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
	reflect.TypeFor[interface{ IsZero() bool }](),
	reflect.TypeFor[interface{ Validate() error }](), reflect.TypeFor[interface{ HTTPStatus() int }](),
}

func (s *summer) add(t reflect.Type) {
	for i, method := range methods {
		if t.Implements(method) {
			s.text = append(s.text, byte('A'+i))
		} else if reflect.PointerTo(t).Implements(method) {
			s.text = append(s.text, byte('a'+i))
		}
	}
	switch kind := t.Kind(); kind {
	case reflect.Interface, reflect.Chan, reflect.Func, reflect.UnsafePointer:
	case reflect.Struct:
		for i := range t.NumField() {
			s.field(t.Field(i))
		}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		s.text = append(s.text, kind.String()...)
		if s.part(t.Elem()); kind == reflect.Map {
			s.part(t.Key())
		}
	default:
		s.text = append(s.text, kind.String()...)
	}
}

var parameterTags = []string{"path", "query", "header", "cookie", "form"}

func (s *summer) field(f reflect.StructField) {
	isParameter := slices.ContainsFunc(parameterTags, func(key string) bool { return f.Tag.Get(key) != "" })
	if !f.Anonymous && (!f.IsExported() || f.Tag.Get("json") == "-" && !isParameter) {
		return
	}
	s.text = fmt.Appendf(s.text, "%s %t", f.Name, f.Anonymous)
	for _, key := range append([]string{"json", "loopgen"}, parameterTags...) {
		if value, ok := f.Tag.Lookup(key); ok {
			s.text = fmt.Appendf(s.text, " %s:%q", key, value)
		}
	}
	s.part(f.Type)
}
