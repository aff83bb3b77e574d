package protocol

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
)

// An appender joins the single bytes that follow each other into one append.
type appender struct {
	g       *jen.Group
	bytes   []jen.Code
	several bool // so a number of two bytes is among them
}

func (a *appender) flush() {
	if a.bytes != nil {
		a.g.Add(code("b = append(b, $)", jen.List(a.bytes...)))
	}
	a.bytes = nil
}

func (a *appender) statement(s jen.Code) {
	a.flush()
	a.g.Add(s)
}

func (a *appender) constant(b []byte) {
	for _, c := range b {
		if c < 10 {
			a.bytes = append(a.bytes, jen.Lit(int(c)))
		} else {
			a.bytes = append(a.bytes, hexByte(c))
		}
	}
}

// bytewise reports whether an integer of several bytes is appended one by one.
func (a *appender) bytewise(size int) bool {
	return size == 2 && a.several || size != protoplan.Holding(8*size)/8
}

// integer appends the lowest size bytes of v, which has the type typ and is cheap to repeat.
func (a *appender) integer(v jen.Code, typ string, size int, little bool) {
	switch {
	case size == 1:
		a.bytes = append(a.bytes, asType("uint8", typ, v))
	case !a.bytewise(size):
		a.statement(code("b = $(b, $)", byteOrder(little).Dot(fmt.Sprint("AppendUint", 8*size)), asType(unsigned(8*size), typ, v)))
	default:
		for i := range size {
			a.bytes = append(a.bytes, code("byte($)", shifted(asType(unsigned(8*size), typ, v), ">>", byteShift(i, size, little))))
		}
	}
}

// number appends v, which has the type typ and is a value of n.
func (a *appender) number(n *protoplan.Number, v jen.Code, typ string) {
	switch {
	case n.Encoding == protoplan.BCD:
		a.statement(code("b = $(b, $, $)", wiregen("AppendBCD"), asType("uint64", typ, v), jen.Lit(n.Bits/8)))
	case n.Encoding != protoplan.Varint:
		a.integer(v, typ, n.Bits/8, n.Little)
	case n.Signed:
		a.statement(code("b = $(b, $)", jen.Qual("encoding/binary", "AppendVarint"), asType("int64", typ, v)))
	default:
		a.statement(code("b = $(b, $)", jen.Qual("encoding/binary", "AppendUvarint"), asType("uint64", typ, v)))
	}
}

// bitsOf returns an integer with the bits of v, which is a value of Data, and its type.
func bitsOf(n *protoplan.Number, v jen.Code) (jen.Code, string) {
	switch {
	case n.Bool:
		return wiregen("Bit").Call(v), "uint8"
	case n.Encoding == protoplan.Float:
		return jen.Qual("math", fmt.Sprintf("Float%dbits", n.Bits)).Call(v), unsigned(n.Bits)
	}
	return v, numberType(n)
}

func checkWritten(g *jen.Group, n *protoplan.Number, v jen.Code, label string) {
	low, high := n.GoRange()
	checkNumber(g, n, v, low, high, func(expected string) jen.Code {
		return refuse(wiregen("WrongNumber").Call(jen.Lit(label), writing, jen.Lit(expected), v))
	})
}

// known returns the value of a field of a word and its type, or nil if that is a constant or is filled in later.
func (w *writer) known(g *jen.Group, f *protoplan.Field) (jen.Code, string) {
	switch {
	case f.Role == protoplan.Data && f.Sizes == nil:
		if !alwaysFilled(f) {
			checkWritten(g, f.Number, w.valueOf(f), f.Label)
		}
		return bitsOf(f.Number, w.valueOf(f))
	case f.Role == protoplan.CountOf:
		checkLength(g, w.count(f), f.Length.Span, f.Label, writing, refuse)
		return offset(w.count(f), -f.Length.Adjust), "int"
	}
	return nil, ""
}

// alwaysFilled reports whether f is a tag that can only have the one value of some case.
func alwaysFilled(f *protoplan.Field) bool {
	return slices.ContainsFunc(f.Unions, func(u *protoplan.Field) bool {
		return u.If == nil && !slices.ContainsFunc(u.Union.Cases, func(c *protoplan.Case) bool { return c.Only() == nil })
	})
}

// group writes simple fields.
func (w *writer) group(g *jen.Group, fields []*protoplan.Field) {
	a := appender{g: g, several: fields[0].Word != fields[len(fields)-1].Word}
	defer a.flush()
	for _, f := range fields {
		switch {
		case len(f.ConstBytes) > 4:
			a.statement(code("b = append(b, $...)", rawString(f.ConstBytes)))
		case f.ConstBytes != nil:
			a.constant(f.ConstBytes)
		case f.Word == nil:
			a.statement(code("b = $(b, 0, $)", wiregen("Pad"), decimal(f.Size.Min)))
		case f.Number.Bits != 8*f.Word.Bytes():
			if f.Word.Fields[0] == f {
				w.word(&a, f.Word)
			}
		case f.Const != nil:
			a.constant(f.Number.Encode(f.Const))
		default:
			if v, typ := w.known(g, f); v != nil {
				a.number(f.Number, v, typ)
			} else {
				a.constant(make([]byte, f.Word.Bytes()))
			}
		}
	}
}

// inWord is v, which has the type typ, in the place of the bit field f.
func inWord(f *protoplan.Field, v jen.Code, typ string) jen.Code {
	if to := unsigned(8 * f.Word.Bytes()); to != typ {
		v = jen.Id(to).Call(v)
	}
	if f.Number.Signed {
		v = code("($ & $)", v, mask(f.Number.Bits, 0))
	}
	return shifted(v, "<<", f.Word.Shift(f))
}

func (w *writer) word(a *appender, word *protoplan.Word) {
	size, typ := word.Bytes(), unsigned(8*word.Bytes())
	var parts []jen.Code
	shared := word.Fields[0].Bit > 0 // its first byte is there already
	if shared && size > 1 {
		first := w.local("shared")
		a.statement(code("b, $ := b[:len(b)-1], b[len(b)-1]", first))
		parts = append(parts, shifted(asType(typ, "uint8", first), "<<", byteShift(0, size, word.Little)))
	}
	var constants uint64
	for _, f := range word.Fields {
		if v, from := w.known(a.g, f); v != nil {
			parts = append(parts, inWord(f, v, from))
		} else if f.Const != nil {
			bits := new(big.Int).Mod(f.Const, new(big.Int).Lsh(big.NewInt(1), uint(f.Number.Bits)))
			constants |= bits.Uint64() << word.Shift(f)
		}
	}
	if parts == nil && !shared {
		a.constant((&protoplan.Number{Bits: 8 * size, Little: word.Little}).Encode(new(big.Int).SetUint64(constants)))
		return
	}
	if constants != 0 {
		parts = append(parts, jen.Op(fmt.Sprintf("%#x", constants)))
	}
	value := jen.Code(jen.Custom(jen.Options{Separator: " | "}, parts...))
	if shared && size == 1 {
		if parts != nil {
			a.statement(code("b[len(b)-1] |= $", value))
		}
		return
	}
	if a.bytewise(size) {
		bits := w.local("bits")
		a.g.Add(code("$ := $", bits, value))
		value = bits
	}
	a.integer(value, typ, size, word.Little)
}

func (w *writer) appendLength(g *jen.Group, l *protoplan.Length, label string, n jen.Code) {
	checkLength(g, n, l.Span, label, writing, refuse)
	a := appender{g: g}
	a.number(l.Number, offset(n, -l.Adjust), "int")
	a.flush()
}

// patch fills in a field of a word, which was written as zeros, with v of the type typ.
func (w *writer) patch(g *jen.Group, f *protoplan.Field, v jen.Code, typ string) {
	at := func(more int64) jen.Code { return w.position(f.Index, more) }
	size := f.Word.Bytes()
	if f.Number.Bits == 8*size {
		w.put(g, f.Number, at, v, typ)
		return
	}
	bits, lowest := w.local("bits"), f.Word.Shift(f)
	g.Add(code("$ := $", bits, inWord(f, v, typ)))
	for i := range size {
		if shift := byteShift(i, size, f.Word.Little); shift < lowest+f.Number.Bits && lowest < shift+8 {
			g.Add(code("b[$] |= $", at(int64(i)), asType("uint8", unsigned(8*size), shifted(bits, ">>", shift))))
		}
	}
}

// put writes v, which has the type typ, as an n of whole bytes that are there already.
func (w *writer) put(g *jen.Group, n *protoplan.Number, at func(more int64) jen.Code, v jen.Code, typ string) {
	size := n.Bits / 8
	switch {
	case n.Encoding == protoplan.BCD:
		g.Add(wiregen("PutBCD").Call(code("b[$:$]", at(0), at(int64(size))), asType("uint64", typ, v)))
	case size == 1:
		g.Add(code("b[$] = $", at(0), asType("uint8", typ, v)))
	case n.Bits == protoplan.Holding(n.Bits):
		g.Add(byteOrder(n.Little).Dot(fmt.Sprint("PutUint", n.Bits)).Call(code("b[$:]", at(0)), asType(unsigned(n.Bits), typ, v)))
	default:
		for i := range size {
			g.Add(code("b[$] = byte($)", at(int64(i)), shifted(asType(unsigned(n.Bits), typ, v), ">>", byteShift(i, size, n.Little))))
		}
	}
}
