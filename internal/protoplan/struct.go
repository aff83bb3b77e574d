package protoplan

import (
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// strukt works out the struct e, which has the fields of source. It stops at the first
// field with a mistake, since the place of the others depends on that.
func (c *checker) strukt(e, source *entry, lead int) *Struct {
	if !c.onlyKeys(source.Field, "a struct", "fields") {
		return nil
	}
	if has(source.Field, "type") {
		c.errs.Errorf(source.Keys["type"], "type cannot be beside fields").Hintf("keep one of them")
		return nil
	}
	s := &Struct{Name: e.Name.Value, Doc: e.Doc.Value, Pos: e.Name.Pos, Lead: lead}
	b := structBuilder{checker: c, Struct: s, source: source.Fields, bit: lead, counters: map[int]*Field{}}
	if !b.checkNames() {
		return nil
	}
	for i := range b.source {
		if !b.add(i) {
			return nil
		}
	}
	if !b.layOut() {
		return nil
	}
	return s
}

// A structBuilder is a struct with some of its fields.
type structBuilder struct {
	*checker
	*Struct
	source   []spec.Field
	index    map[string]int
	counters map[int]*Field // by the index of the list
	word     *Word          // that has yet to end on a byte
	bit      int            // the bits of that, or of a byte that the struct shares
}

func (b *structBuilder) checkNames() bool {
	const maxFields = 1000
	if len(b.source) > maxFields {
		b.errs.Errorf(b.Pos, "%s has more than %d fields", b.Name, maxFields).Hintf("split it into several types")
		return false
	}
	b.index = map[string]int{}
	for i, f := range b.source {
		name := f.Name.Value
		switch first, taken := b.index[name]; {
		case name == "_":
		case !fieldName.MatchString(name):
			b.errs.Errorf(f.Name.Pos, "%q cannot be the name of a field", name).Hintf("use letters, digits and _, and begin with a letter")
			return false
		case taken:
			b.errs.Errorf(f.Name.Pos, "%s has two fields called %s", b.Name, name).Notef(b.source[first].Name.Pos, "the first is here")
			return false
		default:
			b.index[name] = i
		}
	}
	return true
}

var roles = map[string]Role{"const": Const, "size_of": SizeOf, "count_of": CountOf, "checksum": Checksum}

func (b *structBuilder) add(i int) bool {
	src := b.source[i]
	f := &Field{Name: src.Name.Value, Doc: src.Doc.Value, Pos: src.Name.Pos, Index: i}
	if !b.role(f, src) {
		return false
	}
	at := place{in: b, name: b.Name + gotype.Capitalized(f.Name), lead: b.bit % 8, counter: b.counters[i]}
	typ := without(src, fieldKeys...)
	switch {
	case f.Role == SizeOf && has(src, "switch"):
		f.Value = b.widths(typ, at)
	case f.Role == SizeOf || f.Role == CountOf:
		f.Value = b.value(without(typ, "adjust"), at)
	case f.Role != Data && has(src, "switch"):
		b.errs.Errorf(f.Pos, "a union needs a name, and is not filled in").Hintf("call it something such as body")
	default:
		f.Value = b.value(typ, at)
	}
	if f.Value == nil || has(src, "if") && !b.condition(f, src.If) || !b.fill(f, src) || !b.place(f) {
		return false
	}
	if at.counter != nil && (f.Kind != KindList || f.If != nil || f.Role != Data) {
		b.errs.Errorf(b.source[at.counter.Index].CountOf.Pos, "%s is not a list that is always there", f.Name).Hintf("for its bytes, write size_of; or give the list a count of its own")
		return false
	}
	switch f.Kind {
	case KindUnion:
		f.Tag.Unions = append(f.Tag.Unions, f)
	case KindWidths:
		f.Tag.Sizes = f
	}
	b.Fields = append(b.Fields, f)
	return true
}

// role says what f is for, and names it.
func (b *structBuilder) role(f *Field, src spec.Field) bool {
	by := ""
	for _, key := range fieldKeys {
		if role, ok := roles[key]; ok && has(src, key) {
			if by != "" {
				b.errs.Errorf(src.Keys[key], "a field cannot have both %s and %s", by, key).Hintf("remove one of them")
				return false
			}
			f.Role, by = role, key
		}
	}
	if has(src, "over") && f.Role != Checksum {
		b.errs.Errorf(src.Keys["over"], "over is for a checksum").Hintf("add one, such as checksum: crc32")
		return false
	}
	label := f.Name
	switch {
	case f.Name != "_" && f.Role == Data:
		f.GoName = gotype.Capitalized(f.Name)
	case f.Name != "_":
	case f.Role == Data:
		f.Role, label = Padding, "padding"
	default:
		label = strings.TrimSuffix(by, "_of")
		if of := src.SizeOf.Value + src.CountOf.Value; of != "" && of != "rest" {
			label += "(" + of + ")"
		}
	}
	f.Label = b.Name + "." + label
	return true
}
