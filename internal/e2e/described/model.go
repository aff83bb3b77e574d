// Package described makes random descriptions of protocols, and checks the packages that
// are generated from them. It has its own model of the language and its own encoder, both
// from docs/protocols.md, and shares no code with the generator.
//
// To try other descriptions:
//
//	go test ./internal/e2e/described -run _Slow -seed 1000 -descriptions 200
package described

import (
	"math/big"
	"slices"
)

// A Description is a random protocol.
type Description struct {
	Seed     uint64
	YAML     string
	Features map[string]bool // of the language, that it uses

	little    bool
	framing   string // empty for delimiters
	delimiter delimiter
	maxFrame  int          // 0 if the fields imply it
	phases    [][2]*record // each request and reply
}

type delimiter struct {
	start   []byte // none or one
	end     byte
	escapes map[byte][]byte
}

// A record is a struct.
type record struct {
	name   string
	fields []*field
	place  place // that it was made for
}

type role int

const (
	data role = iota
	constant
	padding
	sizeOf
	countOf
	checksum
)

type field struct {
	*value
	name  string
	named bool // a range refers to it
	role  role
	bit   int // of a byte, at which it begins
	when  *condition

	constNumber *big.Int
	constBytes  []byte
	first, end  int     // the range of a size, a count or a checksum
	widths      []width // of a size, or one that has no tag
	sum         string
	over        bool // the range is spelt out

	unions []*value // that it is the tag of
	sizes  *field   // whose width it selects
}

type width struct {
	tag *big.Int
	*length
}

type condition struct {
	on      *field
	not     bool
	op      string // empty for a test of being other than zero
	operand *big.Int
}

func (c *condition) holds(v *big.Int) bool {
	if c.op == "" {
		return (v.Sign() != 0) != c.not
	}
	order := v.Cmp(c.operand)
	return c.not != map[string]bool{
		"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
		"&": new(big.Int).And(v, c.operand).Sign() != 0,
	}[c.op]
}

// A value is the type of a field or an item, and where it ends.
type value struct {
	kind string // number, bytes, text, string, list, struct, union, blob or name

	number *number
	item   *value
	order  string // of flags
	record *record
	tag    *field // of a union, or of a size with widths
	cases  []*arm

	min, max    int // of bytes or items; a max of 0 is none
	size, count int
	prefix      *length
	counted     bool // the prefix is a count, or an earlier field is
	until, pad  []byte
}

func (v *value) flags() bool {
	return v.kind == "list" && v.item.kind == "number" && v.item.number.kind == "flag"
}

func (v *value) sized() bool { return v.size > 0 || v.prefix != nil && !v.counted }

// An arm is a case of a union.
type arm struct {
	record    *record // nil for bytes
	ranges    [][2]*big.Int
	isDefault bool
}

func (a *arm) single() bool {
	return !a.isDefault && len(a.ranges) == 1 && a.ranges[0][0].Cmp(a.ranges[0][1]) == 0
}

// caseFor returns the index of the case that a tag selects, or -1.
func (v *value) caseFor(tag *big.Int) int {
	for i, a := range v.cases {
		if slices.ContainsFunc(a.ranges, func(r [2]*big.Int) bool { return between(tag, r[0], r[1]) }) {
			return i
		}
	}
	return slices.IndexFunc(v.cases, func(a *arm) bool { return a.isDefault })
}

// A length is a number that says a size or a count.
type length struct {
	*number
	adjust int
	absent *big.Int
}

type number struct {
	kind     string // u, i, f, flag, bool, varint, svarint or bcd
	bits     int
	order    string // le, be or empty
	min, max *big.Int
	enum     string     // the name of its type, if it has one
	values   []*big.Int // named V0, V1 and so on
	strict   bool
}

func (n *number) boolean() bool { return n.kind == "flag" || n.kind == "bool" }

func (n *number) varint() bool { return n.kind == "varint" || n.kind == "svarint" }

// capacity is what the wire can hold.
func (n *number) capacity() (low, high *big.Int) {
	switch n.kind {
	case "flag", "bool":
		return integer(0), integer(1)
	case "i", "svarint":
		return new(big.Int).Neg(power(2, n.bits-1)), add(power(2, n.bits-1), -1)
	case "bcd":
		if n.bits < 80 {
			return integer(0), add(power(10, n.bits/4), -1)
		}
	}
	return integer(0), add(power(2, min(n.bits, 64)), -1)
}

func (n *number) bounds() (low, high *big.Int) {
	low, high = n.capacity()
	if n.min != nil {
		low = n.min
	}
	if n.max != nil {
		high = n.max
	}
	return low, high
}

func (n *number) index(v *big.Int) int {
	return slices.IndexFunc(n.values, func(named *big.Int) bool { return named.Cmp(v) == 0 })
}

func (n *number) allows(v *big.Int) bool {
	low, high := n.bounds()
	return between(v, low, high) && (!n.strict || n.index(v) >= 0)
}

func integer(n int) *big.Int { return big.NewInt(int64(n)) }

func add(v *big.Int, n int) *big.Int { return new(big.Int).Add(v, integer(n)) }

func power(base, n int) *big.Int { return new(big.Int).Exp(integer(base), integer(n), nil) }

func between(v, low, high *big.Int) bool { return v.Cmp(low) >= 0 && v.Cmp(high) <= 0 }
