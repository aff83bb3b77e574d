package protoplan

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"strconv"

	"github.com/loopgen/loopgen/spec"
)

var numberName = regexp.MustCompile(`^([uif])([1-9][0-9]?)(le|be)?$`)

// builtinNames are those to suggest.
var builtinNames = []string{
	"u8", "u16", "u24", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64",
	"flag", "bool", "varint", "svarint", "bcd", "bytes", "text", "string",
}

// builtinNumber returns nil if name is no number's. A bcd has no width yet.
func builtinNumber(name string, little bool) *Number {
	n := &Number{Name: name, Little: little}
	switch parts := numberName.FindStringSubmatch(name); {
	case name == "flag":
		n.Bits, n.Bool = 1, true
	case name == "bool":
		n.Bits, n.Bool = 8, true
	case name == "varint" || name == "svarint":
		n.Encoding, n.Signed = Varint, name == "svarint"
	case name == "bcd":
		n.Encoding = BCD
	case parts == nil:
		return nil
	default:
		n.Bits, _ = strconv.Atoi(parts[2])
		n.Signed, n.ownOrder = parts[1] == "i", parts[3] != ""
		if n.ownOrder {
			n.Little = parts[3] == "le"
		}
		if parts[1] == "f" {
			n.Encoding = Float
		}
		if n.Bits > 64 || n.Signed && n.Bits == 1 || n.ownOrder && n.Bits%8 != 0 || n.Encoding == Float && n.Bits != 32 && n.Bits != 64 {
			return nil
		}
	}
	n.setCapacity()
	return n
}

func (n *Number) setCapacity() {
	switch n.Encoding {
	case Varint:
		n.Low, n.High = capacity(64, n.Signed)
	case BCD:
		n.Low, n.High = capacity(64, false)
		nines := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n.Bits/4)), nil)
		n.High = least(n.High, plus(nines, -1))
	default:
		n.Low, n.High = capacity(n.Bits, n.Signed)
	}
	n.Min, n.Max = n.Low, n.High
	if n.Bool {
		n.Max = big.NewInt(1)
	}
}

func capacity(bits int, signed bool) (low, high *big.Int) {
	if !signed {
		return new(big.Int), plus(new(big.Int).Lsh(big.NewInt(1), uint(bits)), -1)
	}
	half := new(big.Int).Lsh(big.NewInt(1), uint(bits-1))
	return new(big.Int).Neg(half), plus(half, -1)
}

// GoBits is the width of the Go type that holds n.
func (n *Number) GoBits() int {
	if n.Encoding == Varint {
		return 64
	}
	return Holding(n.Bits)
}

// Holding is the width of the least Go integer that has that many bits, or 64.
func Holding(bits int) int {
	width := 8
	for width < bits && width < 64 {
		width *= 2
	}
	return width
}

// GoType is the predeclared type that holds n.
func (n *Number) GoType() string {
	switch {
	case n.Bool:
		return "bool"
	case n.Encoding == Float:
		return fmt.Sprint("float", n.Bits)
	case n.Signed:
		return fmt.Sprint("int", n.GoBits())
	}
	return fmt.Sprint("uint", n.GoBits())
}

// GoRange returns the values of n's Go type.
func (n *Number) GoRange() (low, high *big.Int) { return capacity(n.GoBits(), n.Signed) }

// MaxBytes is the most that a varint takes.
func (n *Number) MaxBytes() int {
	bits := n.Max.BitLen()
	if n.Signed {
		bits = 1 + max(magnitude(n.Min), magnitude(n.Max))
	}
	return max(1, (bits+6)/7)
}

// HighestRead is the most that reading can give, before it checks n's max.
func (n *Number) HighestRead() *big.Int {
	if n.Encoding != Varint || n.Signed {
		return n.High
	}
	_, high := capacity(min(7*n.MaxBytes(), 64), false)
	return high
}

// magnitude is the bits of v without its sign.
func magnitude(v *big.Int) int {
	if v.Sign() < 0 {
		return new(big.Int).Not(v).BitLen()
	}
	return v.BitLen()
}

func (n *Number) size() Span {
	if n.Encoding == Varint {
		return Span{1, int64(n.MaxBytes())}
	}
	return exactly(n.Bits / 8)
}

func (n *Number) integer() bool { return n.Encoding != Float && !n.Bool }

// Encode returns a value as n lays it out, for a number of whole bytes.
func (n *Number) Encode(value *big.Int) (out []byte) {
	v := value.Uint64()
	if value.Sign() < 0 {
		v = uint64(value.Int64())
	}
	switch {
	case n.Encoding == Varint && n.Signed:
		return binary.AppendVarint(nil, int64(v))
	case n.Encoding == Varint:
		return binary.AppendUvarint(nil, v)
	case n.Encoding == BCD:
		out, _ = hex.DecodeString(fmt.Sprintf("%0*d", n.Bits/4, v)) // digits are always hexadecimal
		return out
	}
	for i := 0; i < n.Bits; i += 8 {
		if n.Little {
			out = append(out, byte(v>>i))
		} else {
			out = append(out, byte(v>>(n.Bits-8-i)))
		}
	}
	return out
}

func plus(v *big.Int, n int64) *big.Int { return new(big.Int).Add(v, big.NewInt(n)) }

func least(a, b *big.Int) *big.Int {
	if a.Cmp(b) < 0 {
		return a
	}
	return b
}

func within(v, low, high *big.Int) bool { return v.Cmp(low) >= 0 && v.Cmp(high) <= 0 }

// number reads a field of a built-in number type, which belongs to enum if that is not nil.
func (c *checker) number(f spec.Field, n *Number, enum *Enum) *Value {
	keys := []string{"min", "max"}
	switch {
	case !n.integer():
		keys = nil
	case n.Encoding == BCD:
		keys = append(keys, "size")
		size, ok := c.bounded(f.Size, f.Pos, "the size of a bcd", 1, 10)
		if !ok {
			return nil
		}
		n.Bits = 8 * int(size)
		n.setCapacity()
	}
	if !c.onlyKeys(f, n.Name, keys...) {
		return nil
	}
	n.Enum = enum
	low, high := n.Min, n.Max
	if has(f, "min") {
		low = c.literal(f.Min, n)
	}
	if has(f, "max") {
		high = c.literal(f.Max, n)
	}
	if low == nil || high == nil {
		return nil
	}
	if low.Cmp(high) > 0 {
		c.errs.Errorf(f.Min.Pos, "min, %v, is above max, %v", low, high)
		return nil
	}
	n.Min, n.Max = low, high
	return &Value{Kind: KindNumber, Number: n, Shape: Shape{Size: n.size(), memory: int64(n.GoBits() / 8), longest: f.Pos}}
}

func (e *Enum) names() (names []string) {
	for _, v := range e.Values {
		names = append(names, v.Name)
	}
	return names
}

// Named returns the first of the values that is v, or nil. e may be nil.
func (e *Enum) Named(v *big.Int) *EnumValue {
	for i := 0; e != nil && i < len(e.Values); i++ {
		if e.Values[i].Value.Cmp(v) == 0 {
			return &e.Values[i]
		}
	}
	return nil
}
