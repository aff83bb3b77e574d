package protoplan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/spec"
)

type algorithm struct {
	bits       int
	path, name string // the path is empty for the runtime's
}

var algorithms = map[string]algorithm{
	"xor8": {8, "", "XOR8"}, "sum8": {8, "", "Sum8"}, "lrc8": {8, "", "LRC8"}, "crc8": {8, "", "CRC8"},
	"sum16": {16, "", "Sum16"}, "internet": {16, "", "Internet"},
	"crc16_arc": {16, "", "CRC16ARC"}, "crc16_ccitt_false": {16, "", "CRC16CCITTFalse"}, "crc16_kermit": {16, "", "CRC16Kermit"},
	"crc16_modbus": {16, "", "CRC16Modbus"}, "crc16_x25": {16, "", "CRC16X25"}, "crc16_xmodem": {16, "", "CRC16XModem"},
	"crc32": {32, "hash/crc32", "ChecksumIEEE"}, "crc32c": {32, "", "CRC32C"}, "adler32": {32, "hash/adler32", "Checksum"},
}

func (b *structBuilder) checksum(f *Field, src spec.Field) bool {
	n := f.Number
	if n.Encoding != Binary || n.Signed || n.Bool || n.Bits != n.GoBits() || n.Min != n.Low || n.Max != n.High || b.bit%8 != 0 {
		b.errs.Errorf(src.Pos, "a checksum is a u8, a u16, a u32 or a u64, in bytes of its own and with no bounds")
		return false
	}
	if src.GoSum != nil {
		own := &Own{Ref: src.GoSum, Path: b.resolve(src.GoSum), Sum: n}
		b.Own = append(b.Own, own)
		f.Sum = Sum{Name: own.Ref.Name, Path: own.Path, Func: own.Ref.Name}
	} else if a, known := algorithms[src.Checksum.Value]; !known {
		names := slices.Sorted(maps.Keys(algorithms))
		b.errs.Errorf(src.Checksum.Pos, "unknown checksum %q", src.Checksum.Value).Hintf("write a function of your own, or %s", diag.OneOf(names))
		return false
	} else if a.bits != n.Bits {
		b.errs.Errorf(src.Checksum.Pos, "%s has %d bits, and its field %d", src.Checksum.Value, a.bits, n.Bits).Hintf("make it a u%d", a.bits)
		return false
	} else {
		f.Sum = Sum{Name: src.Checksum.Value, Path: cmp.Or(a.path, Runtime), Func: a.name}
	}
	f.Over = Range{0, f.Index}
	ok := true
	if has(src, "over") {
		f.Over, ok = b.fieldRange(src.SumsRange, f)
	}
	switch {
	case !ok:
	case f.Over.Has(f.Index):
		b.errs.Errorf(src.SumsRange.Pos, "this checksum is over itself, so it could not be written").Hintf("leave it out of the range")
	case f.Over.First == f.Over.End:
		b.errs.Errorf(src.Pos, "this checksum is over no fields").Hintf("name them, as in over: first..last")
	default:
		return true
	}
	return false
}

// orderSums lists the checksums so that each can be written after those that it covers.
func (b *structBuilder) orderSums() bool {
	left := slices.DeleteFunc(slices.Clone(b.Fields), func(f *Field) bool { return f.Role != Checksum })
	for len(left) > 0 {
		i := slices.IndexFunc(left, func(f *Field) bool {
			return !slices.ContainsFunc(left, func(other *Field) bool { return f.Over.Has(other.Index) })
		})
		if i < 0 {
			b.errs.Errorf(left[0].Pos, "this checksum and another are over each other, so neither could be written").Hintf("leave one out of the other's range")
			return false
		}
		b.Sums, left = append(b.Sums, left[i]), slices.Delete(left, i, i+1)
	}
	return true
}
