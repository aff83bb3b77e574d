package described

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/loopgen/loopgen/internal/e2e/described/own"
)

// bitString has one bit in each element, in the order in which the protocol fills a byte.
type bitString []byte

// A fault is why a value cannot be written.
type fault struct {
	why     string
	layout  bool // it is about the bytes, and not the value itself
	written bool // the bytes say it all the same, so a reader must find it
	inSize  bool
}

// An encoder is the reference for the bytes of one message. It goes on after a fault, and
// changes the value to what reading those bytes should give.
type encoder struct {
	*Description
	sizes  int // that are around the current field
	faults []fault
	// Other bytes could stand for the same value.
	padded, varints bool
	// A checksum may depend on what is inside a size, and so be unknown after a mistake there.
	entangled bool
}

func (d *Description) encode(r *record, v reflect.Value) (*encoder, []byte) {
	e := &encoder{Description: d}
	b := e.pack(e.record(r, v))
	if d.framing != "" {
		return e, b
	}
	frame := slices.Clone(d.delimiter.start)
	for _, c := range b {
		if escape := d.delimiter.escapes[c]; escape != nil {
			frame = append(frame, escape...)
			continue
		}
		e.require(c != d.delimiter.end && !slices.Contains(d.delimiter.start, c), fault{why: "a delimiter", layout: true})
		frame = append(frame, c)
	}
	return e, append(frame, d.delimiter.end)
}

func (e *encoder) require(ok bool, f fault) {
	if !ok {
		f.inSize = e.sizes > 0
		e.faults = append(e.faults, f)
	}
}

func (e *encoder) bits(v uint64, n int) bitString {
	out := make(bitString, n)
	for i := range out {
		out[i] = byte(v >> i & 1)
	}
	if !e.little {
		slices.Reverse(out)
	}
	return out
}

func (e *encoder) unpack(b []byte) (out bitString) {
	for _, c := range b {
		out = append(out, e.bits(uint64(c), 8)...)
	}
	return out
}

func (e *encoder) pack(bits bitString) []byte { return packBits(bits, e.little) }

func packBits(bits bitString, lowestFirst bool) []byte {
	out := make([]byte, (len(bits)+7)/8)
	for i, bit := range bits {
		if lowestFirst {
			out[i/8] |= bit << (i % 8)
		} else {
			out[i/8] |= bit << (7 - i%8)
		}
	}
	return out
}

// raw lays out the lowest bits of u.
func (e *encoder) raw(n *number, u uint64) bitString {
	out := e.bits(u, n.bits)
	if n.order != "" && (n.order == "le") != e.little {
		b := e.pack(out)
		slices.Reverse(b)
		return e.unpack(b)
	}
	return out
}

func (e *encoder) integer(n *number, v *big.Int) bitString {
	u := new(big.Int).Mod(v, power(2, 64)).Uint64()
	switch {
	case n.kind == "bcd":
		digits := fmt.Sprintf("%020d", u)
		b, _ := hex.DecodeString(digits[20-n.bits/4:]) // they are digits
		return e.unpack(b)
	case !n.varint():
		return e.raw(n, u)
	case n.kind == "svarint" && v.Sign() < 0:
		u = ^u*2 + 1
	case n.kind == "svarint":
		u *= 2
	}
	e.varints = true
	var b []byte
	for ; u > 127; u /= 128 {
		b = append(b, byte(u%128+128))
	}
	return e.unpack(append(b, byte(u)))
}

func (l *length) fits(n int) bool {
	v := integer(n - l.adjust)
	return v.Sign() >= 0 && l.allows(v) && (l.absent == nil || v.Cmp(l.absent) != 0)
}

func (e *encoder) length(l *length, n int) bitString {
	e.require(l.fits(n), fault{why: fmt.Sprint("a length of ", n), layout: true})
	return e.integer(l.number, integer(n-l.adjust))
}

// inSize reports whether the ith field is in the range of a size.
func (r *record) inSize(i int) bool {
	return slices.ContainsFunc(r.fields, func(f *field) bool { return f.role == sizeOf && f.first <= i && i < f.end })
}

func (e *encoder) record(r *record, v reflect.Value) bitString {
	members := r.members(v)
	present := func(f *field) bool { return f.when == nil || f.when.holds(getInteger(members[f.when.on])) }
	for _, f := range r.fields {
		if f.kind != "union" || !present(f) || f.when != nil && f.when.on.unions != nil {
			continue
		}
		if i := int(members[f].Field(0).Uint()) - 1; i >= 0 && f.cases[i].single() {
			setInteger(members[f.tag], f.cases[i].ranges[0][0])
		}
	}
	parts := make([]bitString, len(r.fields))
	for i, f := range r.fields {
		outside := e.sizes
		if r.inSize(i) {
			e.sizes++
		}
		switch member := members[f]; {
		case !present(f):
			if f.role == data {
				e.require(isEmpty(member), fault{why: f.name + " is set against its condition"})
				member.SetZero()
			}
		case f.sizes != nil: // its size sees to it
			parts[i] = make(bitString, f.number.bits)
		case f.role == data:
			if f.kind == "union" {
				chosen := int(member.Field(0).Uint()) - 1
				e.require(chosen >= 0 && chosen == f.caseFor(getInteger(members[f.tag])), fault{why: f.name + " is not the case of its tag"})
			}
			parts[i] = e.value(f.value, member)
		case f.constBytes != nil:
			parts[i] = e.value(f.value, reflect.ValueOf(f.constBytes))
		case f.role == constant:
			parts[i] = e.integer(f.number, f.constNumber)
		case f.role == padding || f.role == checksum:
			if parts[i] = make(bitString, 8*f.size); f.number != nil {
				parts[i] = make(bitString, f.number.bits)
			}
			e.padded = e.padded || f.role == padding
			e.entangled = e.entangled || f.role == checksum && (r.inSize(i) || r.inSize(f.first) || r.inSize(f.end))
		}
		e.sizes = outside
	}
	for i, f := range slices.Backward(r.fields) { // each is about later fields
		switch f.role {
		case countOf:
			parts[i] = e.length(f.widths[0].length, members[r.fields[f.first]].Len())
		case sizeOf:
			size, w := len(slices.Concat(parts[f.first:f.end]...))/8, f.widths[0]
			if f.tag != nil {
				w = f.widthFor(getInteger(members[f.tag]), size)
				setInteger(members[f.tag], w.tag)
				parts[slices.Index(r.fields, f.tag)] = e.integer(f.tag.number, w.tag)
			}
			parts[i] = e.length(w.length, size)
		}
	}
	for _, round := range r.fields { // as many as it takes for those over others to settle
		for i, f := range r.fields {
			if round.role == checksum && f.role == checksum {
				parts[i] = e.raw(f.number, sums[f.sum].of(e.pack(slices.Concat(parts[f.first:f.end]...))))
			}
		}
	}
	return slices.Concat(parts...)
}

func (f *field) widthFor(chosen *big.Int, size int) width {
	i := slices.IndexFunc(f.widths, func(w width) bool { return w.tag.Cmp(chosen) == 0 && w.fits(size) })
	if i < 0 {
		i = slices.IndexFunc(f.widths, func(w width) bool { return w.fits(size) })
	}
	return f.widths[max(i, 0)]
}

// isEmpty reports whether leaving v out loses nothing.
func isEmpty(v reflect.Value) bool {
	if v.Kind() == reflect.Slice {
		return v.Len() == 0
	}
	return v.IsZero()
}

// value is v with whatever ends it.
func (e *encoder) value(t *value, v reflect.Value) bitString {
	mayBeAbsent := t.prefix != nil && t.prefix.absent != nil
	if mayBeAbsent && v.IsNil() {
		return e.integer(t.prefix.number, t.prefix.absent)
	}
	if v.Kind() == reflect.Slice && v.Len() == 0 && !mayBeAbsent {
		v.SetZero()
	}
	if t.sized() {
		e.sizes++
		defer func() { e.sizes-- }()
	}
	content, n := e.content(t, v)
	composite := t.kind == "struct" || t.kind == "union"
	if composite {
		n = len(content) / 8
	}
	e.require(n >= t.min && (t.max == 0 || n <= t.max) && (t.count == 0 || n == t.count), fault{why: fmt.Sprint(n, " bytes or items"), layout: composite})
	switch {
	case t.prefix != nil && t.counted:
		return append(e.length(t.prefix, n), content...)
	case t.prefix != nil:
		return append(e.length(t.prefix, len(content)/8), content...)
	case t.pad != nil:
		e.require(!bytes.HasSuffix(e.pack(content), t.pad), fault{why: "padding at the end"})
		content = append(content, e.unpack(bytes.Repeat(t.pad, max(0, t.size-n)))...)
	case t.until != nil:
		content = append(content, e.unpack(t.until)...)
		e.require(t.kind == "list" || bytes.Index(e.pack(content), t.until) == n, fault{why: "an early end"})
	}
	e.require(t.size == 0 || len(content) == 8*t.size, fault{why: "another size"})
	return content
}

// content also returns what min and max bound.
func (e *encoder) content(t *value, v reflect.Value) (out bitString, n int) {
	var b []byte
	switch t.kind {
	case "number":
		return e.number(t.number, v), 0
	case "struct":
		return e.record(t.record, v), 0
	case "list":
		return e.list(t, v)
	case "union":
		i := int(v.Field(0).Uint())
		if i == 0 {
			return nil, 0
		}
		if r := t.cases[i-1].record; r != nil {
			return e.record(r, v.Field(i)), 0
		}
		return e.value(&value{kind: "bytes"}, v.Field(i)), 0
	case "blob":
		b = v.Field(0).Bytes()
		e.require(len(b) == 0 || b[0] != own.Forbidden, fault{why: "a forbidden blob", written: true})
	case "name":
		text := v.Field(0).String()
		e.require(len(text) < 256, fault{why: "a long name"})
		b = append([]byte{byte(len(text))}, text...)
	default:
		b = v.Convert(reflect.TypeFor[[]byte]()).Bytes()
		e.require(t.kind == "bytes" || utf8.Valid(b), fault{why: "no UTF-8", written: true})
	}
	return e.unpack(b), len(b)
}

func (e *encoder) number(n *number, v reflect.Value) bitString {
	switch {
	case n.kind != "f":
		low, high := n.capacity()
		i := getInteger(v)
		e.require(n.allows(i), fault{why: "the number " + i.String(), written: between(i, low, high)})
		return e.integer(n, i)
	case n.bits == 32:
		return e.raw(n, uint64(math.Float32bits(v.Interface().(float32))))
	}
	return e.raw(n, math.Float64bits(v.Float()))
}

func (e *encoder) list(t *value, v reflect.Value) (out bitString, n int) {
	n = v.Len()
	for i := range n {
		item := e.value(t.item, v.Index(i))
		e.require(t.until == nil || !bytes.HasPrefix(e.pack(item), t.until), fault{why: "an item like the end", layout: true})
		out = append(out, item...)
	}
	if !t.flags() {
		return out, n
	}
	e.padded = e.padded || n%8 != 0
	if spare := -n & 7; !t.counted && spare > 0 { // with no count, the zeros are read too
		v.Set(reflect.AppendSlice(v, reflect.MakeSlice(v.Type(), spare, spare)))
	}
	return e.unpack(packBits(out, t.order == "little_endian" || t.order == "" && e.little)), n
}
