package protoplan

import (
	"slices"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

// A place is where a value stands.
type place struct {
	in      *structBuilder // with the fields before it; nil for a list's item
	name    string         // that a union would have in Go
	lead    int            // the bits of its first byte that are taken
	counter *Field         // whose count_of names it
}

const sliceSize = 24

// value reads the type of a field or an item, or returns nil.
func (c *checker) value(f spec.Field, at place) *Value {
	if !c.oneType(f) {
		return nil
	}
	f, enum, ok := c.expand(f)
	if !ok {
		return nil
	}
	var v *Value
	switch name := f.Type.Value; {
	case f.List != nil:
		v = c.list(f, at)
	case f.Switch.Value != "":
		v = c.union(f, at)
	case f.GoType != nil:
		v = c.own(f)
	case name == "bytes" || name == "text" || name == "string":
		v = c.bytes(f)
	case builtinNumber(name, c.little) != nil:
		return c.number(f, builtinNumber(name, c.little), enum)
	case c.entries[name] != nil:
		v = c.nested(f, at)
	default:
		c.unknownType(f.Type)
	}
	if v != nil && at.lead != 0 && v.End.By != ByItself {
		c.midByte(f.Pos, at.lead)
		return nil
	}
	return v
}

var usualNames = map[string]string{
	"byte": "u8", "uint8": "u8", "uint16": "u16", "uint32": "u32", "uint64": "u64", "int8": "i8", "int16": "i16",
	"int32": "i32", "int64": "i64", "float32": "f32", "float64": "f64", "[]byte": "bytes", "str": "string", "bit": "flag",
}

func (c *checker) unknownType(name spec.Text) {
	d := c.errs.Errorf(name.Pos, "unknown type %q", name.Value).Hintf("write one such as u16, bytes or text, or add it to types")
	if ours := usualNames[name.Value]; ours != "" {
		d.Hintf("write %s", ours)
		return
	}
	if strings.Contains(name.Value, "[") {
		d.Hintf("write a list as in {list: u16, count: 4}, or {list: u16, count: u8} if a number before it says how many")
		return
	}
	d.Suggest(name.Value, slices.Concat(c.typeNames(), builtinNames))
}

func (c *checker) midByte(pos position, bits int) {
	c.errs.Errorf(pos, "this would begin after %d bits of a byte", bits).Hintf("fill the byte before it, as with _: u%d", 8-bits)
}

func (c *checker) nested(f spec.Field, at place) *Value {
	s := c.structNamed(f.Type, at.lead)
	if s == nil || !c.onlyKeys(f, "a struct", sizeKeys(f)...) {
		return nil
	}
	s.Nested = true
	return c.ended(f, &Value{Kind: KindStruct, Struct: s, Shape: s.Shape})
}

func (c *checker) own(f spec.Field) *Value {
	if !c.onlyKeys(f, "a type of your own", "size", "adjust", "min", "max") {
		return nil
	}
	own := &Own{Ref: f.GoType, Path: c.resolve(f.GoType), Self: f.Size.Text == "self"}
	c.Own = append(c.Own, own)
	v := &Value{Kind: KindOwn, Own: own, Shape: Shape{Borrows: true, memory: sliceSize, longest: f.Pos}}
	if !c.bounds(f, v) {
		return nil
	}
	if v.Size = v.Bounds; own.Self {
		v.Size.Min = max(v.Size.Min, 1)
		f = without(f, "size")
	} else {
		v.Greedy, v.End.By = true, ByRest
	}
	return c.ended(f, v)
}

func (c *checker) bytes(f spec.Field) *Value {
	name := f.Type.Value
	v := &Value{Kind: KindBytes, UTF8: name != "bytes", String: name == "string", End: End{By: ByRest}}
	if !c.onlyKeys(f, name, "size", "until", "min", "max", "pad", "absent", "adjust") || !c.bounds(f, v) {
		return nil
	}
	if v.String && has(f, "absent") {
		c.errs.Errorf(f.Keys["absent"], "a string cannot be nil").Hintf("make it text, which is a []byte")
		return nil
	}
	v.Shape = Shape{Size: v.Bounds, Greedy: true, Borrows: !v.String, memory: sliceSize, longest: f.Pos}
	return c.ended(f, v)
}

func (c *checker) bounds(f spec.Field, v *Value) bool {
	v.Bounds = anySize
	okMin, okMax := true, true
	if has(f, "min") {
		v.Bounds.Min, okMin = c.bounded(f.Min, f.Pos, "min", 0, spec.MaxFrame)
	}
	if has(f, "max") {
		v.Bounds.Max, okMax = c.bounded(f.Max, f.Pos, "max", max(v.Bounds.Min, 1), spec.MaxFrame)
	}
	return okMin && okMax
}

func (c *checker) list(f spec.Field, at place) *Value {
	item := c.value(*f.List, place{})
	if item == nil {
		return nil
	}
	v := &Value{Kind: KindList, Item: item, End: End{By: ByRest}, LowestFirst: c.little}
	keys := []string{"list", "count", "size", "min", "max", "absent", "adjust", "until"}
	if v.Flags() {
		keys[len(keys)-1] = "order"
	}
	if !c.onlyKeys(f, "this list", keys...) || !c.bounds(f, v) || !c.checkItem(f, v) {
		return nil
	}
	if has(f, "order") {
		v.LowestFirst = f.Order == spec.LittleEndian
	}
	v.Shape = Shape{Greedy: true, Borrows: true, HasLists: true, memory: sliceSize, longest: f.Pos}
	if !c.count(f, v, at.counter) {
		return nil
	}
	if v.Flags() && v.End.By != ByCount && v.Bounds.Max%8 != 0 {
		c.errs.Errorf(f.Max.Pos, "flags with no count are read eight at a time, so max must be a multiple of 8")
		return nil
	}
	v.Size = v.Bounds.times(item.Size)
	if v.Flags() {
		v.Size = Span{(v.Bounds.Min + 7) / 8, (v.Bounds.Max + 7) / 8}
	}
	if v.Bounds.Max < Unbounded && item.Size.Max > v.Bounds.Max {
		v.longest = item.longest
	}
	if v.End.By != ByCount {
		return c.ended(f, v)
	}
	if v.End.Prefix != nil {
		v.Size = withPrefix(v.Size, v.End.Prefix)
	}
	return v
}

func (c *checker) checkItem(f spec.Field, v *Value) bool {
	switch item := v.Item; {
	case v.Flags() && item.Number.Bool:
		return true
	case item.Kind == KindNumber && item.Number.Bits%8 != 0:
		c.errs.Errorf(f.List.Pos, "the items of a list are whole bytes, or flags").Hintf("declare a struct whose fields fill a byte")
	case item.Greedy:
		c.errs.Errorf(f.List.Pos, "nothing says where an item of this list ends, so the first would take them all").
			Notef(item.longest, "this may be what has no end").Hintf("give it a size, a count or until")
	case item.Size.Min == 0:
		c.errs.Errorf(f.List.Pos, "an item of this list can have no bytes, so there could be any number of them").Hintf("give it a field that is always there")
	default:
		return true
	}
	return false
}
