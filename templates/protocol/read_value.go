package protocol

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
)

// A target is a value, and its variable.
type target struct {
	v     *protoplan.Value
	into  jen.Code // nil if it is skipped
	label string   // in errors
	name  string   // for variables that are about it
}

func (r *reader) value(g *jen.Group, in input, t target) {
	if r.mode == measuring && t.v.Kind != protoplan.KindStruct && t.v.Kind != protoplan.KindUnion {
		t.into = nil
	}
	end := t.v.End
	amount := func(content func(*jen.Group, jen.Code)) {
		switch {
		case end.Prefix != nil:
			r.prefixed(g, in, t, content)
		case end.Field != nil:
			content(g, r.held[end.Field])
		default:
			content(g, jen.Lit(end.N))
		}
	}
	switch {
	case t.v.Kind == protoplan.KindNumber:
		value, advance := r.fetch(g, in, t.v.Number, t, t.into != nil)
		if t.into != nil {
			r.number(g, in, t, value, cursor)
		}
		g.Add(advance)
	case end.By == protoplan.BySize:
		amount(func(g *jen.Group, size jen.Code) { r.upTo(g, in, t, r.take(g, in, t.label, t.name+"End", size)) })
	case end.By == protoplan.ByCount:
		amount(func(g *jen.Group, count jen.Code) { r.list(g, in, t, count) })
	case end.By == protoplan.ByUntil && t.v.Kind == protoplan.KindBytes:
		r.until(g, in, t)
	default:
		r.content(g, in, t)
	}
}

// upTo reads a value that ends at end.
func (r *reader) upTo(g *jen.Group, in input, t target, end jen.Code) {
	if t.v.Kind == protoplan.KindBytes && (t.into == nil || !in.guards || !t.v.UTF8 && !lengthIsOpen(t.v)) {
		r.bytes(g, in, t, end)
		return
	}
	r.inside(g, in, t.label, end, takesAll(t.v), func(g *jen.Group, inner input) { r.content(g, inner, t) })
}

// lengthIsOpen reports whether the end of some bytes leaves their bounds to be checked.
func lengthIsOpen(v *protoplan.Value) bool {
	return (v.End.By != protoplan.BySize || v.End.Pad != nil) && v.Bounds != protoplan.Span{Max: protoplan.Unbounded}
}

// content reads a value that ends by itself, or with the input.
func (r *reader) content(g *jen.Group, in input, t target) {
	switch t.v.Kind {
	case protoplan.KindBytes:
		r.bytes(g, in, t, in.end())
	case protoplan.KindList:
		r.list(g, in, t, nil)
	case protoplan.KindStruct:
		if call := r.nested(in, t.v.Struct, t.into); call != nil {
			r.afterNested(g, in, call)
		}
	case protoplan.KindUnion:
		r.union(g, in, t)
	case protoplan.KindOwn:
		r.own(g, in, t)
	}
}

func (r *reader) bytes(g *jen.Group, in input, t target, end jen.Code) {
	if v := t.v; t.into != nil {
		value := wiregen("Slice").Call(in.b(), cursor, end)
		switch {
		case v.End.Pad != nil:
			value = wiregen("TrimPad").Call(code("$[at:$]", in.b(), end), hexByte(*v.End.Pad))
		case v.String:
			value = code("$[at:$]", in.b(), end)
		case v.End.N > 0 || v.End.Prefix != nil && v.End.Prefix.Absent != nil:
			value = code("$[at:$:$]", in.b(), end, end)
		}
		if v.String {
			value = jen.String().Call(value)
		}
		g.Add(code("$ = $", t.into, value))
		fail := func(err jen.Code) jen.Code { return in.fail(end, err) }
		if bounds := v.Bounds; lengthIsOpen(v) {
			if v.End.By == protoplan.ByUntil { // the search has seen to the rest
				bounds.Max = protoplan.Unbounded
			}
			checkLength(g, jen.Len(t.into), bounds, t.label, cursor, fail)
		}
		checkText(g, v, t.into, t.label, cursor, fail)
	}
	g.Add(code("at = $", offset(end, int64(len(t.v.End.Until)))))
}

func checkText(g *jen.Group, v *protoplan.Value, text jen.Code, label string, at jen.Code, fail func(err jen.Code) jen.Code) {
	if v.UTF8 {
		valid := jen.Qual("unicode/utf8", map[bool]string{false: "Valid", true: "ValidString"}[v.String])
		g.If(code("!$($)", valid, text)).Block(fail(wiregen("WrongBytes").Call(jen.Lit(label), at, jen.Lit("UTF-8"), text)))
	}
}

func (r *reader) until(g *jen.Group, in input, t target) {
	until := t.v.End.Until
	more := jen.Return(code("$ + 1", in.end()), wiregen("ErrMore"))
	if r.mode == measuring {
		g.If(code("at = p.Find(b, at, $); at > len(b)", rawString(until))).Block(more)
		return
	}
	end, most := r.local(t.name+"End"), min(t.v.Bounds.Max, int64(r.MaxFrame))
	g.Add(code("$ := at + $($, at, $, $)", end, wiregen("Before"), in.b(), rawString(until), decimal(most)))
	g.If(code("$ < at", end)).BlockFunc(func(g *jen.Group) {
		if in.open {
			g.If(code("$ - at < $", in.end(), decimal(most+int64(len(until))))).Block(more)
		}
		g.Add(in.fail(offset(cursor, most), wiregen("Unended").Call(in.b(), cursor, jen.Lit(t.label), rawString(until), decimal(most))))
	})
	r.bytes(g, in, t, end)
}

// nested returns the statement that reads a struct and sets err, or nil if it has no fields.
func (r *reader) nested(in input, s *protoplan.Struct, into jen.Code) jen.Code {
	if len(s.Fields) == 0 {
		return nil
	}
	of := readerOf{s, inSize}
	if in.open {
		of.mode = r.mode
	} else if in.guards {
		of.mode = asPart
	}
	return code("at, err = $", r.callReader(of, into, jen.Id("s"), in.b(), cursor))
}

// afterNested deals with err, which statement sets unless that is nil.
func (r *reader) afterNested(g *jen.Group, in input, statement jen.Code) {
	failed := in.fail(cursor, jen.Id("err"))
	if !in.guards || r.ends(in) {
		g.If(statement, code("err != nil")).Block(failed)
		return
	}
	g.If(statement, code("err != nil")).Block(
		jen.If(code("!$(err)", wiregen("IsContained"))).Block(failed),
		code("$, err = $(bad, err), nil", r.bad.use(), wiregen("Contain")))
}

func (r *reader) union(g *jen.Group, in input, t target) {
	tag, n, cases := member(t.v.Tag), t.v.Tag.Number, t.v.Union.Cases
	ranges := slices.ContainsFunc(cases, func(c *protoplan.Case) bool {
		return !c.Default && slices.ContainsFunc(c.Values, func(v protoplan.Values) bool { return v.Low.Cmp(v.High) != 0 })
	})
	calls := false
	read := func(one *protoplan.Case) func(*jen.Group) {
		return func(g *jen.Group) {
			into := jen.Add(t.into).Dot(one.Name)
			g.Add(code("$.Case = $", t.into, jen.Id(one.Const())))
			if one.ByPointer && r.mode == measuring {
				g.Add(code("$ = new("+one.Name+")", into))
			} else if one.ByPointer {
				g.Add(code("$ = $(&$)", into, wiregen("New"), r.arena(g, &protoplan.Value{Kind: protoplan.KindStruct, Struct: one.Struct})))
			}
			if one.Struct == nil {
				g.Add(code("$, at = $($, at, $), $", into, wiregen("Slice"), in.b(), in.end(), in.end()))
			} else if call := r.nested(in, one.Struct, into); call != nil {
				calls = true
				g.Add(call)
			}
		}
	}
	subject := jen.Code(tag)
	if ranges {
		subject = nil
	}
	g.Switch(subject).BlockFunc(func(g *jen.Group) {
		for _, one := range cases {
			var values []jen.Code
			for _, v := range one.Values {
				values = append(values, wireValue(n, v.Low))
			}
			if ranges {
				values = []jen.Code{among(tag, n, one.Values)}
			}
			if !one.Default {
				g.Case(values...).BlockFunc(read(one))
			}
		}
		if i := slices.IndexFunc(cases, func(c *protoplan.Case) bool { return c.Default }); i >= 0 {
			g.Default().BlockFunc(read(cases[i]))
		} else {
			g.Default().Block(in.fail(cursor, wrongTag(t.v.Tag, tag, r.tags[t.v.Tag].use(), anyCase(t.v))))
		}
	})
	if calls {
		r.afterNested(g, in, nil)
	}
}

// anyCase puts the values that a union's tag can have into words.
func anyCase(v *protoplan.Value) string {
	if words := v.Union.DescribeTags(v.Tag.Number); len(words) <= 80 {
		return words
	}
	return "a case of " + v.Union.Name
}

func (r *reader) own(g *jen.Group, in input, t target) {
	refused := in.fail(in.end(), wiregen("Refused").Call(jen.Lit(t.label), cursor, jen.Id("err")))
	fail := func(err jen.Code) jen.Code { return in.fail(in.end(), err) }
	if !t.v.Own.Self {
		if lengthIsOpen(t.v) {
			checkLength(g, code("$ - at", in.end()), t.v.Bounds, t.label, cursor, fail)
		}
		g.If(code("err := $.UnmarshalBinary($($[at:])); err != nil", t.into, jen.Qual("slices", "Clip"), in.b())).Block(refused)
		g.Add(code("at = $", in.end()))
		return
	}
	end := r.local(t.name + "End")
	g.Add(code("var $ int", end))
	g.If(code("$, err = $.UnmarshalAt($($), at); err != nil", end, t.into, jen.Qual("slices", "Clip"), in.b())).Block(refused)
	g.If(code("$ <= at || $ > $", end, end, in.end())).Block(
		fail(wiregen("WrongNumber").Call(jen.Lit(t.label), cursor, jen.Lit("UnmarshalAt to return an offset after this one, in the message"), end)))
	checkLength(g, code("$ - at", end), t.v.Bounds, t.label, cursor, fail)
	g.Add(code("at = $", end))
}

// list reads count items, or if that is nil, those up to its end.
func (r *reader) list(g *jen.Group, in input, t target, count jen.Code) {
	if t.v.Packed() {
		r.packed(g, in, t, count)
	} else {
		r.items(g, in.lastIf(false), t, count)
	}
	if prefix := t.v.End.Prefix; t.into != nil && prefix != nil && prefix.Absent != nil {
		g.Add(code("$ = $($)", t.into, wiregen("Present"), t.into))
	}
}

func times(n jen.Code, by int64) jen.Code {
	if by == 1 {
		return n
	}
	return code("$ * $", n, decimal(by))
}

// packedSize is the bytes of a packed list of count items.
func packedSize(v *protoplan.Value, count jen.Code) jen.Code {
	if v.Flags() {
		return code("($ + 7) / 8", count)
	}
	return times(count, v.Item.Size.Min)
}

// anyWords reports whether v is a list of big-endian numbers of 16 bits that can have any
// value. Industrial protocols are made of those, and they are converted four at a time.
func anyWords(v *protoplan.Value) bool {
	n := v.Item.Number
	return v.Packed() && n.Encoding == protoplan.Binary && n.Bits == 16 && !n.Little && n.Min.Cmp(n.Low) == 0 && n.Max.Cmp(n.High) == 0 && (n.Enum == nil || !n.Enum.Strict)
}

// packed takes memory for all the items at once, since their bytes are known to be there.
func (r *reader) packed(g *jen.Group, in input, t target, count jen.Code) {
	item := t.v.Item
	if count != nil {
		count = r.hold(g, "n", count)
		r.needFor(g, in, t.label, packedSize(t.v, count))
	} else {
		count = code("$ - at", in.end())
		if t.v.Flags() {
			count = code("($) * 8", count)
		} else if item.Size.Min > 1 {
			count = code("($) / $", count, decimal(item.Size.Min))
		}
		count = r.hold(g, "n", count)
		checkLength(g, count, t.v.Bounds, t.label, cursor, func(err jen.Code) jen.Code { return in.fail(cursor, err) })
	}
	if t.into == nil {
		g.Add(code("at += $", packedSize(t.v, count)))
		return
	}
	if size := packedSize(t.v, count); anyWords(t.v) {
		g.Add(code("$ = $(&$, $[at:at+$])", t.into, wiregen("ReadWords"), r.arena(g, item), in.b(), size))
		g.Add(code("at += $", size))
		return
	}
	list := r.hold(g, t.name, wiregen("Take").Call(code("&$", r.arena(g, item)), count))
	if t.v.Flags() {
		g.Add(wiregen("ReadFlags").Call(list, code("$[at:]", in.b()), jen.Lit(t.v.LowestFirst)))
		g.Add(code("at += $", packedSize(t.v, count)))
	} else {
		i := r.local("i")
		g.For(code("$ := range $", i, list)).BlockFunc(func(g *jen.Group) {
			each := target{item, code("$[$]", list, i), t.label, "item"}
			r.number(g, in, each, r.fixed(g, in, item.Number, spot{slice: in.b, fromAt: true}, each, cursor), cursor)
			g.Add(pass(item.Size.Min))
		})
	}
	g.Add(code("$ = $", t.into, list))
}

// items takes memory for one item at a time.
func (r *reader) items(g *jen.Group, in input, t target, count jen.Code) {
	v, i := t.v, r.local("i")
	var memory, list, mark jen.Code
	start := code("$ := 0", i)
	if r.mode == measuring {
		mark, start = r.local("mark"), jen.Null()
		g.Add(code("var $, $ int", mark, i))
		g.Add(code("$, at, $ = p.Resume(at)", mark, i))
	} else {
		memory = r.arena(g, v.Item)
		list = r.hold(g, t.name, code("$[len($):]", memory, memory))
	}
	limited := count == nil && r.mode != measuring && v.Bounds.Max < protoplan.Unbounded
	var more jen.Code = jen.Null()
	switch {
	case count != nil:
		more = code("$ < $", i, count)
	case v.End.By != protoplan.ByUntil:
		more = code("at < $", in.end())
	}
	header := code("$; $; $++", start, more, i)
	if count == nil && r.mode != measuring && !limited {
		header = jen.Add(more)
	}
	g.For(header).BlockFunc(func(g *jen.Group) {
		if until := v.End.Until; until != nil {
			size := jen.Lit(len(until))
			r.needFor(g, in, t.label, size)
			g.If(code("string($[at:at+$]) == $", in.b(), size, rawString(until))).Block(pass(int64(len(until))), jen.Break())
		}
		if limited {
			g.If(code("$ == $", i, decimal(v.Bounds.Max))).Block(
				in.fail(cursor, wiregen("WrongLength").Call(jen.Lit(t.label), cursor, offset(i, 1), decimal(v.Bounds.Min), decimal(v.Bounds.Max))))
		}
		each := target{v: v.Item, label: t.label, name: "item"}
		isStruct := v.Item.Kind == protoplan.KindStruct
		if isStruct && r.mode != measuring { // in place, which saves a copy
			g.Add(code("$ = append($, ${})", list, list, goType(v.Item)))
			each.into = code("$[len($)-1]", list, list)
			r.value(g, in, each)
			return
		}
		if r.mode != measuring || isStruct && v.Item.End.By == protoplan.ByItself {
			each.into = r.local("item")
			g.Var().Add(each.into, goType(v.Item))
		}
		r.value(g, in, each)
		if r.mode == measuring {
			g.Add(code("p.Save($, at, $+1)", mark, i))
		} else {
			g.Add(code("$ = append($, $)", list, list, each.into))
		}
	})
	if r.mode == measuring {
		return
	}
	g.Add(code("$ = $(&$, $)", t.into, wiregen("Keep"), memory, list))
	if count == nil && v.Bounds.Min > 0 {
		g.If(code("len($) < $", t.into, decimal(v.Bounds.Min))).Block(
			in.fail(cursor, wiregen("WrongNumber").Call(jen.Lit(t.label), cursor, jen.Lit(protoplan.Amount(v.Bounds, "item")), jen.Len(t.into))))
	}
}
