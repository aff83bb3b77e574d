package protocol

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/spec"
)

// A spot is the offset of some bytes of a slice: from at, or from its start.
type spot struct {
	slice  func() jen.Code
	fromAt bool
	offset int64
}

func (p spot) index(more int) jen.Code {
	if p.fromAt {
		return offset(cursor, p.offset+int64(more))
	}
	return decimal(p.offset + int64(more))
}

func (p spot) bytes(n int) jen.Code { return code("$[$:$]", p.slice(), p.index(0), p.index(n)) }

// load is the unsigned integer of n bytes at p.
func (p spot) load(n int, little bool) jen.Code {
	switch n {
	case 1:
		return code("$[$]", p.slice(), p.index(0))
	case 2, 4, 8:
		from := code("$[$:]", p.slice(), p.index(0))
		if !p.fromAt && p.offset == 0 {
			from = jen.Add(p.slice())
		}
		return byteOrder(little).Dot(fmt.Sprint("Uint", 8*n)).Call(from)
	}
	var parts []jen.Code
	for i := range n {
		parts = append(parts, shifted(code(unsigned(8*n)+"($[$])", p.slice(), p.index(i)), "<<", byteShift(i, n, little)))
	}
	return jen.Custom(jen.Options{Open: "(", Close: ")", Separator: " | "}, parts...)
}

// signed is the value of n, whose bits are the lowest of u.
func signed(n *protoplan.Number, u jen.Code) jen.Code {
	if !n.Signed {
		return u
	}
	spare := n.GoBits() - n.Bits
	return shifted(jen.Id(n.GoType()).Call(shifted(u, "<<", spare)), ">>", spare)
}

// group reads simple fields, with one check for all their bytes.
func (r *reader) group(g *jen.Group, in input, fields []*protoplan.Field) {
	var labels, sizes []jen.Code
	var touched, taken int64
	for _, f := range fields {
		size := f.Bytes.Min
		if f.Word != nil {
			size = int64(f.Word.Bytes())
		}
		if f.Word == nil || f == nameGiver(f.Word) {
			labels, sizes, touched = append(labels, jen.Lit(f.Label)), append(sizes, decimal(size)), touched+size
		}
	}
	cut := wiregen("Cut").Call(in.b(), cursor, labels[0], sizes[0])
	if len(labels) > 1 {
		cut = wiregen("CutAmong").Call(in.b(), cursor, jen.Index().String().Values(labels...), jen.List(sizes...))
	}
	if ahead := r.checked != nil && r.checked == fields[len(fields)-1]; touched > in.have && !ahead {
		r.need(g, in, decimal(touched), cut)
	}
	from := spot{slice: in.b, fromAt: true}
	if len(labels) > 1 {
		from = spot{slice: r.lazy(g, "h", func() jen.Code { return code("$[at:at+$]", in.b(), decimal(touched)) }).use}
	}
	var word *lazy
	for _, f := range fields {
		p, at := from, offset(cursor, taken)
		p.offset, taken = taken, taken+f.Bytes.Min
		if w := f.Word; w != nil && w.Fields[0] == f {
			word = r.lazy(g, "bits", func() jen.Code { return p.load(w.Bytes(), w.Little) })
		}
		switch {
		case !r.wanted(f):
		case f.Word == nil:
			r.constantBytes(g, in, f, p.bytes(len(f.ConstBytes)), at)
		case f.Number.Bits == 8*f.Word.Bytes():
			r.store(g, in, f, r.fixed(g, in, f.Number, p, target{label: f.Label, name: nameOf(f)}, at), at)
		default:
			r.store(g, in, f, bitField(f, word.use()), offset(cursor, p.offset+int64(f.Bit/8)))
		}
	}
	if taken > 0 {
		g.Add(pass(taken))
	}
}

// nameGiver is the field by which an error calls a word.
func nameGiver(w *protoplan.Word) *protoplan.Field {
	return w.Fields[max(0, slices.IndexFunc(w.Fields, func(f *protoplan.Field) bool { return f.Name != "_" }))]
}

func pass(bytes int64) jen.Code {
	if bytes == 1 {
		return code("at++")
	}
	return code("at += $", decimal(bytes))
}

func bitField(f *protoplan.Field, word jen.Code) jen.Code {
	n, shift := f.Number, f.Word.Shift(f)
	if n.Bits == 1 && n.Bool {
		return code("$ & $ != 0", word, mask(1, shift))
	}
	u := shifted(word, ">>", shift)
	if shift+n.Bits < 8*f.Word.Bytes() {
		u = code("$ & $", u, mask(n.Bits, 0))
	}
	if to := unsigned(n.Bits); to != unsigned(8*f.Word.Bytes()) {
		u = jen.Id(to).Call(u)
	}
	return signed(n, u)
}

func (r *reader) constantBytes(g *jen.Group, in input, f *protoplan.Field, found, at jen.Code) {
	g.If(code("string($) != $", found, rawString(f.ConstBytes))).Block(
		in.fail(cursor, wiregen("WrongBytes").Call(jen.Lit(f.Label), at, jen.Lit(protoplan.ShowBytes(f.ConstBytes)), found)))
}

// fixed returns the value of a number of whole bytes. A bool is still its byte.
func (r *reader) fixed(g *jen.Group, in input, n *protoplan.Number, p spot, t target, at jen.Code) jen.Code {
	switch n.Encoding {
	case protoplan.Float:
		return jen.Qual("math", fmt.Sprintf("Float%dfrombits", n.Bits)).Call(p.load(n.Bits/8, n.Little))
	case protoplan.BCD:
		v, ok := r.local(t.name), r.local("ok")
		g.Add(code("$, $ := $($)", v, ok, wiregen("BCD"), p.bytes(n.Bits/8)))
		g.If(code("!$", ok)).Block(in.fail(cursor, wiregen("WrongBytes").Call(jen.Lit(t.label), at, jen.Lit("a number in BCD"), p.bytes(n.Bits/8))))
		return asType(n.GoType(), "uint64", v)
	}
	return signed(n, p.load(n.Bits/8, n.Little))
}

// fetch returns the value of the number at the cursor, if that is wanted, and the statement that passes it.
func (r *reader) fetch(g *jen.Group, in input, n *protoplan.Number, t target, wanted bool) (value, advance jen.Code) {
	if n.Encoding != protoplan.Varint {
		size := jen.Lit(n.Bits / 8)
		if r.needFor(g, in, t.label, size); wanted {
			value = r.fixed(g, in, n, spot{slice: in.b, fromAt: true}, t, cursor)
		}
		return value, pass(int64(n.Bits / 8))
	}
	v, size, most := jen.Code(jen.Id("_")), r.local("n"), jen.Lit(n.MaxBytes())
	if wanted {
		v = r.local(t.name)
		value = variable{v}
	}
	read := map[bool]string{false: "Uvarint", true: "Varint"}[n.Signed]
	window := code("$[at:min($, at+$)]", in.b(), in.end(), most)
	g.Add(code("$, $ := $($)", v, size, jen.Qual("encoding/binary", read), code("$[at:]", in.b())))
	g.If(code("$ <= 0 || $ > $", size, size, most)).BlockFunc(func(g *jen.Group) {
		if in.open {
			g.If(code("$ - at < $", in.end(), most)).Block(jen.Return(code("$ + 1", in.end()), wiregen("ErrMore")))
		}
		expected := "a varint of " + protoplan.Amount(protoplan.Span{Max: int64(n.MaxBytes())}, "byte")
		g.Add(in.fail(cursor, wiregen("WrongBytes").Call(jen.Lit(t.label), cursor, jen.Lit(expected), window)))
	})
	return value, code("at += $", size)
}

// A variable is an expression that needs no other to hold it.
type variable struct{ jen.Code }

func (r *reader) hold(g *jen.Group, name string, value jen.Code) jen.Code {
	if _, ok := value.(variable); ok {
		return value
	}
	v := r.local(name)
	g.Add(code("$ := $", v, value))
	return variable{v}
}

// store deals with the value of a field that is a number, which is nil if that is not wanted.
func (r *reader) store(g *jen.Group, in input, f *protoplan.Field, value, at jen.Code) {
	switch n := f.Number; {
	case value == nil:
	case f.Role == protoplan.Data:
		r.number(g, in, target{v: f.Value, into: member(f), label: f.Label}, value, at)
		r.tags[f] = r.lazy(g, nameOf(f)+"At", func() jen.Code { return at })
	case f.Role == protoplan.Checksum:
		r.held[f] = r.hold(g, nameOf(f), value)
	case f.Role != protoplan.Const:
		r.held[f] = r.length(g, in, f.Length, f.Label, r.hold(g, nameOf(f), value), at)
	case n.Bits == 1 && n.Bool:
		set := f.Const.Sign() != 0
		g.If(code("($) != $", value, jen.Lit(set))).Block(
			in.fail(cursor, wiregen("Wrong").Call(jen.Lit(f.Label), at, jen.Lit(fmt.Sprint(set)), jen.Lit(fmt.Sprint(!set)))))
	default:
		want := n.Literal(f.Const)
		g.If(code("v := $; v != $", value, jen.Op(want))).Block(in.fail(cursor, wiregen("WrongNumber").Call(jen.Lit(f.Label), at, jen.Lit(want), jen.Id("v"))))
	}
}

func (r *reader) number(g *jen.Group, in input, t target, value, at jen.Code) {
	n := t.v.Number
	wrong := func(expected string, found jen.Code) jen.Code {
		return in.fail(cursor, wiregen("WrongNumber").Call(jen.Lit(t.label), at, jen.Lit(expected), found))
	}
	if n.Bool && n.Bits == 8 {
		g.If(code("$ > 1", value)).Block(wrong("0 or 1", value))
		value = code("$ == 1", value)
	}
	g.Add(code("$ = $", t.into, asType(numberType(n), n.GoType(), value)))
	checkNumber(g, n, t.into, n.Low, n.HighestRead(), func(expected string) jen.Code { return wrong(expected, t.into) })
}

// length checks the value of a size or a count, and returns what it stands for. That
// fits an int on any platform, as do the bytes that it counts.
func (r *reader) length(g *jen.Group, in input, l *protoplan.Length, label string, value, at jen.Code) jen.Code {
	most := max(l.Span.Min, min(l.Span.Max, int64(r.MaxFrame)*8/l.Unit, spec.MaxFrame))
	low, high := big.NewInt(l.Span.Min-l.Adjust), big.NewInt(most-l.Adjust)
	if test := outside(value, low, high, l.Number.Low, l.Number.HighestRead()); test != nil {
		g.If(test).Block(in.fail(cursor, wiregen("WrongLength").Call(jen.Lit(label), at, value, jen.Op(low.String()), jen.Op(high.String()))))
	}
	return offset(code("int($)", value), l.Adjust)
}

// prefixed reads the size or the count before a value, and then the value unless it is absent.
func (r *reader) prefixed(g *jen.Group, in input, t target, content func(g *jen.Group, amount jen.Code)) {
	l, name := t.v.End.Prefix, map[protoplan.By]string{protoplan.BySize: "Size", protoplan.ByCount: "Count"}[t.v.End.By]
	value, advance := r.fetch(g, in, l.Number, target{label: t.label, name: t.name + name}, true)
	value = r.hold(g, t.name+name, value)
	present := func(g *jen.Group) {
		amount := r.length(g, in, l, t.label, value, cursor)
		g.Add(advance)
		content(g, amount)
	}
	if l.Absent == nil {
		present(g)
		return
	}
	g.If(code("$ == $", value, jen.Op(l.Absent.String()))).Block(advance).Else().BlockFunc(present)
}

func (r *reader) widths(g *jen.Group, in input, f *protoplan.Field) {
	size, tag := r.local(nameOf(f)), member(f.Tag)
	if r.wanted(f) {
		g.Add(code("var $ int", size))
		r.held[f] = size
	}
	var tags []protoplan.Values
	g.Switch(tag).BlockFunc(func(g *jen.Group) {
		for _, w := range f.Widths {
			tags = append(tags, protoplan.Values{Low: w.Tag, High: w.Tag})
			g.Case(wireValue(f.Tag.Number, w.Tag)).BlockFunc(func(g *jen.Group) {
				value, advance := r.fetch(g, in, w.Length.Number, target{label: f.Label}, r.wanted(f))
				if value != nil {
					g.Add(code("$ = $", size, r.length(g, in, w.Length, f.Label, r.hold(g, "n", value), cursor)))
				}
				g.Add(advance)
			})
		}
		g.Default().Block(in.fail(cursor, wrongTag(f.Tag, tag, r.tags[f.Tag].use(), (&protoplan.Case{Values: tags}).Describe(f.Tag.Number))))
	})
}

func wrongTag(tag *protoplan.Field, value, at jen.Code, expected string) jen.Code {
	if tag.Number.Bool {
		return wiregen("Wrong").Call(jen.Lit(tag.Label), at, jen.Lit(expected), jen.Lit("the opposite"))
	}
	return wiregen("WrongNumber").Call(jen.Lit(tag.Label), at, jen.Lit(expected), value)
}
