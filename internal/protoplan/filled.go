package protoplan

import (
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/loopgen/loopgen/spec"
)

// fill reads what a field that is filled in holds.
func (b *structBuilder) fill(f *Field, src spec.Field) bool {
	if f.If != nil && f.Role > Padding {
		b.errs.Errorf(src.Keys["if"], "a size, a count or a checksum is always there").
			Hintf("move it to a struct with the fields that it is for, and put the if on that; or write size: or count: on the field")
		return false
	}
	if f.Role > Padding && f.Kind != KindNumber && f.Kind != KindWidths {
		b.errs.Errorf(src.Pos, "a size, a count or a checksum is an integer").Hintf("give it a type such as u16")
		return false
	}
	switch f.Role {
	case Const:
		return b.constant(f, src)
	case Padding:
		return b.padding(f)
	case SizeOf:
		return b.measure(f, src, src.SizeOf)
	case CountOf:
		return b.measure(f, src, src.CountOf) && b.counts(f, src)
	case Checksum:
		return b.checksum(f, src)
	}
	return true
}

func (b *structBuilder) constant(f *Field, src spec.Field) bool {
	if f.Kind == KindNumber && f.Number.Encoding != Float {
		f.Const = b.literal(src.Const, f.Number)
		return f.Const != nil
	}
	if f.Kind != KindBytes {
		b.errs.Errorf(src.Keys["const"], "only an integer, a flag or bytes can be a constant")
		return false
	}
	content, end := b.bytesLiteral(src.Const), f.End
	size := int64(len(content))
	switch {
	case content == nil:
		return false
	case size < f.Bounds.Min || size > f.Bounds.Max || f.UTF8 && !utf8.Valid(content),
		end.Prefix != nil && exactly(len(content)).both(end.Prefix.Span).empty(),
		end.N > 0 && (len(content) > end.N || len(content) < end.N && (end.Pad == nil || end.N > 256)):
		b.errs.Errorf(src.Const.Pos, "this constant does not fit its field")
		return false
	case end.Prefix != nil:
		content = append(end.Prefix.Number.Encode(big.NewInt(size-end.Prefix.Adjust)), content...)
	case end.Pad != nil:
		content = append(content, slices.Repeat([]byte{*end.Pad}, end.N-len(content))...)
	}
	f.ConstBytes = append(content, end.Until...)
	f.Value = &Value{Kind: KindBytes, End: End{By: BySize, N: len(f.ConstBytes)}, Shape: Shape{Size: exactly(len(f.ConstBytes)), longest: f.Pos}}
	return true
}

func (b *structBuilder) padding(f *Field) bool {
	switch {
	case f.Kind == KindNumber && f.Number.Encoding != Varint && f.Number.Min.Sign() <= 0:
	case f.Kind == KindBytes && (f.End.N > 0 || f.End.By == ByRest && f.Bounds == anySize):
	default:
		b.errs.Errorf(f.Pos, "a field with no name could not be written back").
			Hintf("name it; padding is an integer, or bytes of a fixed size or to the end")
		return false
	}
	return true
}

// measure reads a size_of or a count_of.
func (b *structBuilder) measure(f *Field, src spec.Field, of spec.Text) bool {
	var ok bool
	if f.Over, ok = b.fieldRange(of, f); !ok {
		return false
	}
	if f.Over.First <= f.Index {
		b.errs.Errorf(of.Pos, "%s does not come after the field that measures it, so its end would be unknown when it is read", of.Value).
			Hintf("measure later fields; for a size that counts itself or its header, write size_of: rest with an adjust below 0")
		return false
	}
	if f.Kind == KindWidths {
		f.Length = &Length{Span: Span{Unbounded, 0}}
		for _, w := range f.Widths {
			f.Length.Span = f.Length.Span.either(w.Length.Span)
		}
		return true
	}
	f.Length = b.length(src, f.Number, src.Pos)
	return f.Length != nil
}

func (b *structBuilder) counts(f *Field, src spec.Field) bool {
	if f.Over.End != f.Over.First+1 || b.counters[f.Over.First] != nil {
		b.errs.Errorf(src.CountOf.Pos, "count_of names one list, which has no other count")
		return false
	}
	b.counters[f.Over.First] = f
	return true
}
