package protoplan

import (
	"cmp"
	"slices"
)

// place puts f in a word if it is a fixed number, and counts its bytes.
func (b *structBuilder) place(f *Field) bool {
	f.Bit, f.Bytes = b.bit, f.Size
	n := f.Number
	inWord := f.Kind == KindNumber && n.Bits > 0 && f.If == nil
	switch {
	case f.Kind == KindNumber && n.Bits%8 != 0 && f.If != nil:
		b.errs.Errorf(f.Pos, "a field with an if is whole bytes").Hintf("put the bit fields in a struct, and the if on that")
		return false
	case b.bit%8 == 0:
	case f.If != nil, inWord && (n.Encoding != Binary || n.ownOrder), !inWord && f.Kind != KindStruct && f.Kind != KindUnion:
		b.midByte(f.Pos, b.bit%8)
		return false
	}
	if !inWord {
		if b.word != nil {
			b.word.Fields[len(b.word.Fields)-1].Bytes = exactly(b.bit / 8)
		}
		if f.If != nil {
			f.Bytes.Min = 0
		}
		f.Bit, b.word, b.bit = b.bit%8, nil, 0
		return true
	}
	if b.word == nil {
		b.word = &Word{Little: n.Little}
	}
	b.bit += n.Bits
	f.Word, f.Bytes = b.word, Span{}
	b.word.Fields, b.word.Bits = append(b.word.Fields, f), b.bit
	if b.bit > 64 && n.Encoding != BCD {
		b.errs.Errorf(f.Pos, "these bit fields run for more than 64 bits before one ends with a byte").Hintf("check their widths, or split one")
		return false
	}
	if b.bit%8 == 0 {
		f.Bytes, b.word, b.bit = exactly(b.bit/8), nil, 0
	}
	return true
}

// layOut checks the fields against each other, and finds the struct's shape.
func (b *structBuilder) layOut() bool {
	if b.bit%8 != 0 {
		b.errs.Errorf(b.Pos, "%s ends after %d bits of a byte", b.Name, b.bit%8).Hintf("fill it, as with _: u%d", 8-b.bit%8)
		return false
	}
	for _, f := range b.Fields {
		if f.Role == SizeOf {
			b.Regions = append(b.Regions, &Region{f.Over, f})
		}
		if f.Role == Data {
			b.include(f.Shape)
		}
		if (f.Role == SizeOf || f.Role == Checksum) && (!b.onByte(f.Over.First) || !b.onByte(f.Over.End)) {
			b.errs.Errorf(f.Pos, "the range of this field begins or ends inside a byte").Hintf("begin and end it with whole bytes")
			return false
		}
	}
	slices.SortStableFunc(b.Regions, func(a, b *Region) int { return cmp.Or(a.First-b.First, b.End-a.End) })
	if !b.checkRegions() || !b.checkGreedy() || !b.orderSums() {
		return false
	}
	const maxMemory = 64 << 10
	if b.memory > maxMemory {
		b.errs.Errorf(b.Pos, "%s would take more than 64 KiB in Go, and is passed by value", A(b.Name)).Hintf("make its repeated parts a list")
		return false
	}
	b.written = written(b.Fields)
	var ok bool
	regions := b.Regions
	b.Size, b.longest, ok = b.span(Range{0, len(b.Fields)}, &regions)
	for _, f := range b.Fields {
		if f.Greedy && b.Innermost(f.Index) == nil {
			b.Greedy, b.longest = true, f.longest
		}
	}
	return ok
}

// onByte reports whether the ith field, or the end, is at the start of a byte.
func (b *structBuilder) onByte(i int) bool { return i == len(b.Fields) || b.Fields[i].Bit == 0 }

// Innermost returns the least region that has the ith field, or nil.
func (s *Struct) Innermost(i int) *Region {
	for _, r := range slices.Backward(s.Regions) {
		if r.Has(i) {
			return r
		}
	}
	return nil
}

// checkRegions makes sure that a reader can skip any region, and still find the fields after it.
func (b *structBuilder) checkRegions() bool {
	for i, r := range b.Regions {
		if r.First == r.End && r.By.Length.Span.Min > 0 {
			b.errs.Errorf(r.By.Pos, "no field follows this size, and it cannot be 0")
			return false
		}
		for _, outer := range b.Regions[:i] {
			if outer.Has(r.First) && r.End > outer.End {
				b.errs.Errorf(r.By.Pos, "the range of this size overlaps that of another, and is not inside it").Notef(outer.By.Pos, "the other is here")
				return false
			}
		}
	}
	for _, f := range b.Fields {
		ok := (f.Tag == nil || b.reaches(f.Tag, f)) && (f.If == nil || b.reaches(f.If.Field, f))
		if f.Length != nil && f.Over.End > f.Over.First {
			ok = ok && b.reaches(f, b.Fields[f.Over.End-1])
		}
		if !ok {
			return false
		}
		if f.If != nil && f.If.Field.Sizes != nil || f.Kind == KindUnion && f.Tag.Sizes != nil {
			b.errs.Errorf(f.Pos, "this depends on a field that selects the width of a size, which is known only once this is written").Hintf("give it a tag of its own")
			return false
		}
	}
	return true
}

func (b *structBuilder) reaches(from, to *Field) bool {
	if r := b.Innermost(from.Index); r != nil && !r.Has(to.Index) {
		b.errs.Errorf(to.Pos, "this depends on a field inside a size that has ended before it").
			Notef(from.Pos, "that field is here").Notef(r.By.Pos, "and the size here").Hintf("make the size cover both, or neither")
		return false
	}
	return true
}

// checkGreedy finds how much each field with no end of its own must leave.
func (b *structBuilder) checkGreedy() bool {
	for _, f := range b.Fields {
		if !f.Greedy {
			continue
		}
		end := len(b.Fields)
		if r := b.Innermost(f.Index); r != nil {
			end = r.End
		}
		var tail Span
		for _, next := range b.Fields[f.Index+1 : end] {
			if f.If.excludes(next.If) {
				continue
			}
			if tail = tail.plus(next.Bytes); !next.Bytes.Fixed() || next.Greedy && b.Innermost(next.Index) == b.Innermost(f.Index) || tail.Max > maxFrame {
				d := b.errs.Errorf(f.Pos, "nothing says where this field ends, and a field after it has no fixed size").Notef(next.Pos, "that one is here")
				d.Hintf("give it a size, a count or until, or measure it with an earlier field's size_of")
				return false
			}
		}
		f.Tail = int(tail.Max)
	}
	return true
}

// span returns the bytes of some fields, and takes the regions among them off the list.
func (b *structBuilder) span(of Range, regions *[]*Region) (total Span, longest position, ok bool) {
	var most int64 = -1
	add := func(size Span, pos position) {
		if total = total.plus(size); size.Max > most {
			most, longest = size.Max, pos
		}
	}
	for i := of.First; ; {
		if len(*regions) == 0 || (*regions)[0].First != i || (*regions)[0].End > of.End {
			if i == of.End {
				return total, cmp.Or(longest, b.Pos), true
			}
			add(b.Fields[i].Bytes, b.Fields[i].longest)
			i++
			continue
		}
		r := (*regions)[0]
		*regions = (*regions)[1:]
		content, pos, ok := b.span(r.Range, regions)
		allowed := r.By.Length.Span
		if !ok {
			return total, pos, false
		}
		if content.both(allowed).empty() {
			b.errs.Errorf(r.By.Pos, "this size is %s, but what it measures has %s", Amount(allowed, "byte"), Amount(content, "byte")).Hintf("check its type, min, max and adjust")
			return total, pos, false
		}
		if !b.canFill(r.By.Pos, allowed, written(b.Fields[r.First:r.End])) {
			return total, pos, false
		}
		if allowed.Max <= content.Max {
			pos = r.By.Pos
		}
		add(content.both(allowed), pos)
		i = r.End
	}
}

// written returns the most bytes that writing gives for some fields. Padding to the end has none.
func written(fields []*Field) (most int64) {
	for _, f := range fields {
		switch {
		case f.Greedy && f.Role == Padding:
		case f.Greedy && f.Kind == KindStruct:
			most += f.Struct.written
		default:
			most += f.Bytes.Max
		}
	}
	return min(most, Unbounded)
}

// canFill refuses a size that only padding to its end could reach.
func (c *checker) canFill(pos position, allowed Span, most int64) bool {
	if most < allowed.Min {
		c.errs.Errorf(pos, "this size is %s, but writing could fill only %d, since it leaves out _: bytes", Amount(allowed, "byte"), most).
			Hintf("give that padding a size, or a name")
	}
	return most >= allowed.Min
}

// excludes reports whether other is the opposite of c. Either may be nil.
func (c *Condition) excludes(other *Condition) bool {
	return c != nil && other != nil && c.Field == other.Field && (c.Op == "" || c.Operand.Cmp(other.Operand) == 0) && c.Test() == opposites[other.Test()]
}

var opposites = map[string]string{"": "!", "!": "", "&": "!&", "!&": "&", "==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// Test returns the condition's Op with its Not applied: a comparison, & or !&, or for a flag nothing or !.
func (c *Condition) Test() string {
	if c.Not {
		return opposites[c.Op]
	}
	return c.Op
}
