package protoplan

import (
	"math/big"

	"github.com/loopgen/loopgen/spec"
)

// count ends a list by the number of its items, if it or counter says so.
func (c *checker) count(f spec.Field, v *Value, counter *Field) bool {
	if !has(f, "count") && counter == nil {
		return true
	}
	for _, key := range []string{"size", "until", "count"} {
		if has(f, key) && (key != "count" || counter != nil) {
			c.errs.Errorf(f.Keys[key], "this list has a count already, so it cannot have %s too", key).
				Hintf("remove one; if its bytes are counted too, put a field with size_of before it")
			return false
		}
	}
	v.Greedy, v.End = false, End{By: ByCount, Field: counter}
	var length *Length
	if counter != nil {
		length = counter.Length
	} else if !c.amount(f, f.Count, &v.End) {
		return false
	} else if length = v.End.Prefix; length == nil {
		length = &Length{Span: exactly(v.End.N)}
	}
	if v.End.Prefix == nil && !c.noPrefix(f) {
		return false
	}
	if v.Bounds = v.Bounds.both(length.Span); v.Bounds.empty() {
		c.errs.Errorf(f.Pos, "the list's count can never be within its min and max")
		return false
	}
	length.Span, length.Unit = v.Bounds, max(1, product(8, v.Item.Size.Min))
	return true
}

// noPrefix refuses the keys that are for one.
func (c *checker) noPrefix(f spec.Field) bool {
	for _, key := range []string{"adjust", "absent"} {
		if has(f, key) {
			c.errs.Errorf(f.Keys[key], "%s is for a size or a count that is an integer's type", key).Hintf("write one such as size: u16, or remove %s", key)
			return false
		}
	}
	return true
}

// amount reads a size or a count: a number, or the type of a prefix.
func (c *checker) amount(f spec.Field, v spec.Value, end *End) bool {
	if _, err := v.Int(); err == nil || v.Kind != spec.Scalar {
		n, ok := c.bounded(v, f.Pos, "a fixed size or count", 1, spec.MaxFrame)
		end.N = int(n)
		return ok
	}
	if v.Text == "self" {
		c.errs.Errorf(v.Pos, "self is the size only of a type of your own").Hintf("remove it")
		return false
	}
	if c.entries[v.Text] == nil && builtinNumber(v.Text, false) == nil {
		c.errs.Errorf(v.Pos, "expected a number or an integer's type, but found %q", v.Text).
			Hintf("if that is an earlier field, remove this key and say it there, as in %s: {type: u16, size_of: THIS_FIELD}, or with count_of", v.Text)
		return false
	}
	prefix := c.typeNamed(spec.Text{Value: v.Text, Pos: v.Pos})
	if prefix == nil {
		return false
	}
	if prefix.Kind != KindNumber || prefix.Number.Bits%8 != 0 || prefix.Number.Encoding == BCD {
		c.errs.Errorf(v.Pos, "%s cannot hold a size or a count here", v.Text).Hintf("write an integer of whole bytes or varint, or use a field with size_of")
		return false
	}
	end.Prefix = c.length(f, prefix.Number, v.Pos)
	return end.Prefix != nil
}

func (c *checker) typeNamed(name spec.Text) *Value {
	return c.value(spec.Field{Pos: name.Pos, Type: name, Keys: map[string]position{"type": name.Pos}}, place{})
}

// length makes n, which is at pos, a size or a count with f's adjust and absent.
func (c *checker) length(f spec.Field, n *Number, pos position) *Length {
	if !n.integer() || n.Encoding == Varint && n.Signed || n.Enum != nil && n.Enum.Strict {
		c.errs.Errorf(pos, "%s cannot be a size or a count", n.Name).Hintf("write a plain integer, such as u16 or varint")
		return nil
	}
	l := &Length{Number: n, Unit: 8}
	if has(f, "adjust") {
		var ok bool
		if l.Adjust, ok = c.bounded(f.Adjust, pos, "adjust", -1<<20, 1<<20); !ok {
			return nil
		}
	}
	low, high := n.Min, n.Max
	if floor := big.NewInt(max(0, -l.Adjust)); low.Cmp(floor) < 0 {
		low = floor
	}
	if has(f, "absent") {
		allowed := n.High
		if n.Encoding == Varint {
			allowed = n.Max
		}
		switch l.Absent = c.literalText(f.Absent, f.Absent.Quoted(), n, n.Low, allowed); {
		case l.Absent == nil:
			return nil
		case l.Absent.Cmp(high) == 0:
			high = plus(high, -1)
		case l.Absent.Cmp(low) == 0:
			low = plus(low, 1)
		case within(l.Absent, low, high):
			c.errs.Errorf(f.Absent.Pos, "%v could be absent or a real size", l.Absent).Hintf("use a negative number, or the highest")
			return nil
		}
	}
	if low.Cmp(high) > 0 || plus(low, l.Adjust).Cmp(big.NewInt(spec.MaxFrame)) > 0 {
		c.errs.Errorf(pos, "no value of this %s is a size that a message can have", n.Name).Hintf("check its min, max and adjust")
		return nil
	}
	l.Span = Span{saturated(plus(low, l.Adjust)), saturated(plus(high, l.Adjust))}
	return l
}

func withPrefix(content Span, prefix *Length) Span {
	if prefix.Absent != nil {
		content.Min = 0
	}
	return content.plus(prefix.Number.size())
}

// ended gives v, which has the shape of its content, the end that f's size or until says.
func (c *checker) ended(f spec.Field, v *Value) *Value {
	switch {
	case has(f, "size") && has(f, "until"):
		c.errs.Errorf(f.Keys["until"], "this has both size and until").Hintf("remove one; to fill a fixed size, write pad")
		return nil
	case has(f, "until"):
		if v.End = (End{By: ByUntil, Until: c.bytesLiteral(f.Until)}); v.End.Until == nil {
			return nil
		}
		if v.Kind == KindList && v.Item.Size.Min < int64(len(v.End.Until)) {
			c.errs.Errorf(f.Until.Pos, "until is longer than an item can be, so two items could pass for it")
			return nil
		}
		v.Size, v.Greedy = v.Size.plus(exactly(len(v.End.Until))), false
	case has(f, "size"):
		if v.End = (End{By: BySize}); !c.amount(f, f.Size, &v.End) || !c.sized(f, v) {
			return nil
		}
	}
	if has(f, "pad") && v.End.Pad == nil {
		c.errs.Errorf(f.Keys["pad"], "pad needs a fixed size to fill").Hintf("add one, such as size: 16")
		return nil
	}
	if v.End.Prefix == nil && !c.noPrefix(f) {
		return nil
	}
	return v
}

func (c *checker) sized(f spec.Field, v *Value) bool {
	allowed := exactly(v.End.N)
	if v.End.Prefix != nil {
		if v.Kind == KindStruct || v.Kind == KindUnion {
			if !c.bounds(f, v) {
				return false
			}
			v.End.Prefix.Span = v.End.Prefix.Span.both(v.Bounds)
		}
		allowed = v.End.Prefix.Span
	} else if has(f, "pad") {
		pad, ok := c.byteLiteral(f.Pad)
		if !ok {
			return false
		}
		v.End.Pad, allowed.Min = &pad, 0
	}
	content := v.Size.both(allowed)
	if content.empty() {
		c.errs.Errorf(f.Size.Pos, "the size is %s, but what it holds has %s", Amount(allowed, "byte"), Amount(v.Size, "byte"))
		return false
	}
	if v.Kind == KindStruct && !c.canFill(f.Size.Pos, allowed, v.Struct.written) {
		return false
	}
	if allowed.Max <= v.Size.Max {
		v.longest = f.Size.Pos
	}
	v.Size, v.Greedy = exactly(v.End.N), false
	if v.End.Prefix != nil {
		v.Size = withPrefix(content, v.End.Prefix)
		if v.Kind == KindBytes || v.Kind == KindOwn {
			v.End.Prefix.Span = content
		}
	}
	return true
}

// sizeKeys are those that end a struct or a union. With a size before it, min and max bound that.
func sizeKeys(f spec.Field) []string {
	if _, err := f.Size.Int(); has(f, "size") && err != nil {
		return []string{"size", "adjust", "min", "max"}
	}
	return []string{"size", "adjust"}
}
