package protocol

import (
	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
)

// value writes the variable of t, with whatever ends it.
func (w *writer) value(g *jen.Group, t target) {
	prefix := t.v.End.Prefix
	if prefix == nil || prefix.Absent == nil {
		w.ended(g, t)
		return
	}
	g.If(code("$ == nil", t.into)).Block(code("b = append(b, $...)", rawString(prefix.Number.Encode(prefix.Absent)))).
		Else().BlockFunc(func(g *jen.Group) { w.ended(g, t) })
}

func (w *writer) ended(g *jen.Group, t target) {
	v, end := t.v, t.v.End
	length := jen.Code(jen.Len(t.into))
	counted := end.By == protoplan.ByCount && end.N == 0 // a count checks the bounds
	if v.Kind == protoplan.KindList && !counted || v.Kind == protoplan.KindBytes && (end.By != protoplan.BySize || end.Pad != nil) {
		bounds := v.Bounds
		if end.Pad != nil {
			bounds.Max = min(bounds.Max, int64(end.N))
		}
		checkLength(g, length, bounds, t.label, writing, refuse)
	}
	if v.Packed() && end.By == protoplan.BySize {
		length = packedSize(v, length)
	}
	fixed := protoplan.Span{Min: int64(end.N), Max: int64(end.N)}
	switch known := end.By == protoplan.ByCount || v.Kind == protoplan.KindBytes || v.Packed(); {
	case end.Prefix != nil && known:
		w.appendLength(g, end.Prefix, t.label, length)
	case end.Prefix != nil:
		w.prefixed(g, t)
		return
	case end.By != protoplan.BySize || end.Pad != nil:
	case known:
		checkLength(g, length, fixed, t.label, writing, refuse)
	default:
		w.measured(g, t, fixed)
		return
	}
	if v.Kind == protoplan.KindOwn {
		w.measured(g, t, v.Size)
		return
	}
	w.content(g, t)
}

// measured writes the content of t, and checks its size.
func (w *writer) measured(g *jen.Group, t target, allowed protoplan.Span) {
	if allowed == (protoplan.Span{Max: protoplan.Unbounded}) {
		w.content(g, t)
		return
	}
	from := w.local("from")
	g.Add(code("$ := len(b)", from))
	w.content(g, t)
	checkLength(g, code("len(b) - $", from), allowed, t.label, writing, refuse)
}

// prefixed writes the content of t, and then fills in the size before it.
func (w *writer) prefixed(g *jen.Group, t target) {
	l := t.v.End.Prefix
	from, size, width := w.local("from"), w.local(t.name+"Size"), max(l.Number.Bits/8, 1)
	g.Add(code("$ := len(b)", from))
	a := appender{g: g}
	a.constant(make([]byte, width))
	a.flush()
	w.content(g, t)
	g.Add(code("$ := len(b) - $ - $", size, from, jen.Lit(width)))
	checkLength(g, size, l.Span, t.label, writing, refuse)
	if value := offset(size, -l.Adjust); l.Number.Encoding == protoplan.Varint {
		g.Add(code("b = $(b, $, uint64($))", wiregen("PutUvarint"), from, value))
	} else {
		w.put(g, l.Number, func(more int64) jen.Code { return offset(from, more) }, value, "int")
	}
}

func (w *writer) content(g *jen.Group, t target) {
	switch v := t.v; v.Kind {
	case protoplan.KindNumber:
		checkWritten(g, v.Number, t.into, t.label)
		a := appender{g: g}
		bits, typ := bitsOf(v.Number, t.into)
		a.number(v.Number, bits, typ)
		a.flush()
	case protoplan.KindBytes:
		w.bytes(g, t)
	case protoplan.KindList:
		w.list(g, t)
	case protoplan.KindStruct:
		if len(v.Struct.Fields) > 0 {
			g.If(code("b, err = $.write(b); err != nil", t.into)).Block(refuse(jen.Id("err")))
		}
	case protoplan.KindUnion:
		w.union(g, t)
	case protoplan.KindOwn:
		g.If(code("b, err = $.AppendBinary(b); err != nil", t.into)).Block(refuse(wiregen("Refused").Call(jen.Lit(t.label), writing, jen.Id("err"))))
	}
}

func (w *writer) bytes(g *jen.Group, t target) {
	end := t.v.End
	wrong := func(expected string) jen.Code {
		return refuse(wiregen("WrongBytes").Call(jen.Lit(t.label), writing, jen.Lit(expected), t.into))
	}
	checkText(g, t.v, t.into, t.label, writing, refuse)
	if end.Until != nil {
		ok := w.local("ok")
		g.Add(code("var $ bool", ok))
		g.If(code("b, $ = $(b, $, $); !$", ok, wiregen("AppendUntil"), t.into, rawString(end.Until), ok)).Block(wrong("no " + protoplan.ShowBytes(end.Until) + " before its end"))
		return
	}
	g.Add(code("b = append(b, $...)", t.into))
	if end.Pad != nil {
		g.If(code("len($) > 0 && b[len(b)-1] == $", t.into, hexByte(*end.Pad))).Block(wrong("no padding at its end, which reading would trim"))
		g.Add(code("b = $(b, $, $ - len($))", wiregen("Pad"), hexByte(*end.Pad), jen.Lit(end.N), t.into))
	}
}

func (w *writer) list(g *jen.Group, t target) {
	if t.v.Flags() {
		g.Add(code("b = $(b, $, $)", wiregen("AppendFlags"), t.into, jen.Lit(t.v.LowestFirst)))
		return
	}
	if anyWords(t.v) {
		g.Add(code("b = $(b, $)", wiregen("AppendWords"), t.into))
		return
	}
	until := t.v.End.Until
	each := target{v: t.v.Item, label: t.label, name: "item"}
	var header jen.Code
	if kind := each.v.Kind; kind == protoplan.KindStruct || kind == protoplan.KindOwn { // which may be large
		i := w.local("i")
		header, each.into = code("$ := range $", i, t.into), code("$[$]", t.into, i)
		if kind == protoplan.KindStruct && len(each.v.Struct.Fields) == 0 {
			header = code("range $", t.into)
		}
	} else {
		each.into = w.local("item")
		header = code("_, $ := range $", each.into, t.into)
	}
	g.For(header).BlockFunc(func(g *jen.Group) {
		from := w.lazy(g, "from", func() jen.Code { return code("len(b)") })
		w.value(g, each)
		if until != nil {
			begins := code("b[$:$]", from.use(), offset(from.use(), int64(len(until))))
			g.If(code("string($) == $", begins, rawString(until))).Block(
				refuse(wiregen("WrongBytes").Call(jen.Lit(t.label), writing, jen.Lit("an item that does not begin as the list ends"), code("b[$:]", from.use()))))
		}
	})
	if until != nil {
		g.Add(code("b = append(b, $...)", rawString(until)))
	}
}

func (w *writer) union(g *jen.Group, t target) {
	var cases []jen.Code
	calls := false
	for _, one := range t.v.Union.Cases {
		if src := jen.Add(t.into).Dot(one.Name); one.Struct == nil {
			cases = append(cases, jen.Case(jen.Id(one.Const())).Block(code("b = append(b, $...)", src)))
		} else if len(one.Struct.Fields) > 0 {
			cases, calls = append(cases, jen.Case(jen.Id(one.Const())).Block(code("b, err = $.write(b)", src))), true
		}
	}
	if cases != nil {
		g.Switch(jen.Add(t.into).Dot("Case")).Block(cases...)
	}
	if calls {
		g.If(code("err != nil")).Block(refuse(jen.Id("err")))
	}
}
