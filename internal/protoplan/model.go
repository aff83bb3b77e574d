// Package protoplan checks a protocol's description, and works out the layout of its
// messages for templates/protocol to write as code. A description that it accepts has one
// reading, a bound on its size, and can be written back.
package protoplan

import (
	"go/token"
	"math/big"

	"github.com/loopgen/loopgen/spec"
)

// A Protocol is a description with no mistakes.
type Protocol struct {
	Name      string
	Pos       token.Position
	Framing   spec.Framing
	Delimiter Delimiter
	MaxFrame  int
	Phases    []Phase
	Structs   []*Struct // in the spec's order
	Enums     []*Enum
	Own       []*Own // every use of a type or a function of the user's

	// Declared has each exported name of the package, and what in the spec it comes from.
	Declared map[string]token.Position
}

// A Phase is the messages of one pair of codecs.
type Phase struct {
	Name           string // empty for the protocol's own
	Request, Reply *Struct
}

// A Delimiter is the bytes around a frame. Inside one, Escape and Codes[i] stand for Escaped[i].
type Delimiter struct {
	HasStart           bool
	Start, End, Escape byte
	Escaped, Codes     []byte
}

// A Span is the least and the most of something. The most may be Unbounded.
type Span struct{ Min, Max int64 }

// Unbounded is where sizes stop growing.
const Unbounded = 1 << 40

// Fixed reports whether the span is one number.
func (s Span) Fixed() bool { return s.Min == s.Max && s.Max < Unbounded }

// A Shape is what the fields around a type need to know of it.
type Shape struct {
	Size   Span // in bytes; a byte that is shared counts for the type that ends it
	Greedy bool // it ends only with the size that it is inside of

	Borrows  bool           // its value may point into the input or the codec
	HasLists bool           // or anything else that is read into the codec's memory
	memory   int64          // about the size of its Go value
	longest  token.Position // of the field that adds most to Size.Max
}

// A Struct is a list of fields.
type Struct struct {
	Shape
	Name, Doc string
	Pos       token.Position
	Fields    []*Field
	Regions   []*Region // an outer one before those inside it
	Sums      []*Field  // its checksums, each after those that it covers
	Lead      int       // the bits of its first byte that belong to the fields before it
	Cases     []*Case   // that it is
	written   int64     // the most bytes that writing gives
	Nested    bool      // it is a part of another

	// Of a request or a reply.
	Root   bool
	Scans  bool     // only a search or a walk finds its end
	Magics [][]byte // with resync, what it can begin with
}

// A Role says where a field's value comes from.
type Role int

// The roles. Only Data is in the Go struct.
const (
	Data Role = iota
	Const
	Padding
	SizeOf
	CountOf
	Checksum
)

// A Field is one of a struct's.
type Field struct {
	*Value
	Name, Doc string // Name may be _
	GoName    string // of Data
	Label     string // in errors, as in Request.count
	Pos       token.Position
	Index     int
	Role      Role
	If        *Condition

	Word  *Word // of a fixed number that is always there
	Bit   int   // where in its word it begins; or in its byte, for a struct or a union
	Bytes Span  // what it adds to its struct: a word counts for its last field

	Const      *big.Int
	ConstBytes []byte
	Length     *Length // of SizeOf and CountOf
	Over       Range   // of those, and of Checksum
	Sum        Sum
	Unions     []*Field // that it is the tag of
	Sizes      *Field   // whose width it selects
	Tail       int      // of a greedy field, the bytes after it inside the same size
}

// A Range is the fields from First up to End, which is not among them.
type Range struct{ First, End int }

// Has reports whether the ith field is in the range.
func (r Range) Has(i int) bool { return r.First <= i && i < r.End }

// A Region is the fields whose bytes an earlier one counts.
type Region struct {
	Range
	By *Field
}

// A Word is the bytes that hold one number, or several bit fields.
type Word struct {
	Fields []*Field
	Bits   int // with any that it shares with the fields before its struct
	Little bool
}

// Bytes is how many the word touches.
func (w *Word) Bytes() int { return (w.Bits + 7) / 8 }

// Shift returns the place of f's lowest bit in the word.
func (w *Word) Shift(f *Field) int {
	if w.Little {
		return f.Bit
	}
	return 8*w.Bytes() - f.Bit - f.Number.Bits
}

// A Condition is a test of an earlier field.
type Condition struct {
	Field   *Field
	Not     bool
	Op      string // a comparison or &; empty for a flag
	Operand *big.Int
	Text    string // as the spec has it
}

// A Sum is a checksum's function.
type Sum struct {
	Name       string // in the spec
	Path, Func string
}

// A Kind is a family of types.
type Kind int

// The kinds.
const (
	KindNumber Kind = iota
	KindBytes
	KindList
	KindStruct
	KindUnion
	KindOwn
	KindWidths // a size whose type depends on a tag
)

// A Value is the type of a field or of a list's item, and where it ends.
type Value struct {
	Shape
	Kind Kind
	End  End

	Number       *Number
	UTF8, String bool
	Bounds       Span // on the length of bytes or a list
	Item         *Value
	LowestFirst  bool // of a list of flags
	Struct       *Struct
	Union        *Union
	Own          *Own
	Widths       []Width
	Tag          *Field // of a union or of widths
}

// Element returns the items of the innermost list that v is, or else v.
func (v *Value) Element() *Value {
	for v.Item != nil {
		v = v.Item
	}
	return v
}

// Flags reports whether v is a list that has eight items to a byte.
func (v *Value) Flags() bool {
	return v.Kind == KindList && v.Item.Kind == KindNumber && v.Item.Number.Bits == 1
}

// Packed reports whether v is a list of numbers whose count follows from its bytes.
func (v *Value) Packed() bool {
	return v.Kind == KindList && v.Item.Kind == KindNumber && v.Item.Number.Bits > 0 && v.End.By != ByUntil
}

// A By says what ends a value.
type By int

// The ends.
const (
	ByItself By = iota
	ByRest      // the size that it is inside of
	BySize
	ByCount
	ByUntil
)

// An End is where a value ends. A size or a count is N, unless it has a Prefix or a Field.
type End struct {
	By     By
	N      int
	Prefix *Length
	Field  *Field
	Until  []byte
	Pad    *byte
}

// A Length is a number on the wire that, with Adjust added, is a size or a count.
type Length struct {
	Number *Number
	Adjust int64
	Absent *big.Int
	Span   Span  // of the sizes or counts that it allows
	Unit   int64 // the least bytes that eight of what it counts take
}

// A Width is one form of a size.
type Width struct {
	Tag    *big.Int
	Length *Length
}

// An Encoding is how a number is laid out.
type Encoding int

// The encodings.
const (
	Binary Encoding = iota
	Float
	Varint
	BCD
)

// A Number is an integer, a boolean or a float.
type Number struct {
	Name         string // of its built-in type
	Encoding     Encoding
	Bits         int // 0 for a varint
	Signed, Bool bool
	Little       bool
	Low, High    *big.Int // what the wire can hold
	Min, Max     *big.Int // and what the description allows
	Enum         *Enum

	ownOrder        bool
	characters, hex bool // the spec writes a value of it so
}

// An Enum is an integer type with a name.
type Enum struct {
	Name, Doc string
	Pos       token.Position
	Number    *Number
	Values    []EnumValue
	Strict    bool
}

// An EnumValue is a named value, which is a constant in Go.
type EnumValue struct {
	Name, Const string
	Value       *big.Int
}

// A Union is one of several types.
type Union struct {
	Name  string
	Cases []*Case
}

// A Case is one of a union's types.
type Case struct {
	Union     *Union
	Name      string  // of its field in the union
	Struct    *Struct // nil for a default of bytes
	Values    []Values
	Default   bool
	ByPointer bool
}

// Const is the name of the case's constant.
func (c *Case) Const() string { return c.Union.Name + c.Name }

// Only returns the one value that the case's tag can have, or nil.
func (c *Case) Only() *big.Int {
	if c.Default || len(c.Values) != 1 || c.Values[0].Low.Cmp(c.Values[0].High) != 0 {
		return nil
	}
	return c.Values[0].Low
}

// Values are those from Low to High.
type Values struct{ Low, High *big.Int }

// An Own is a use of a type of the user's, or of a function for a checksum.
type Own struct {
	Ref  *spec.TypeRef
	Path string  // of its package
	Self bool    // a type that has UnmarshalAt
	Sum  *Number // what a function returns; nil for a type
}
