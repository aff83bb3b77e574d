package protocol

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
)

// A writer writes a function that appends a struct to b. A size is left as zeros
// and filled in when its region ends, and a checksum when the struct does.
type writer struct {
	function
	tags  map[*protoplan.Field]jen.Code // that have been filled in
	ahead map[*protoplan.Field]bool     // sizes that were known before their regions
}

var writing = wiregen("Writing")

func refuse(err jen.Code) jen.Code { return jen.Return(jen.Nil(), err) }

func (f *file) writer(s *protoplan.Struct) jen.Code {
	w := &writer{function: f.newFunc(s), tags: map[*protoplan.Field]jen.Code{}, ahead: map[*protoplan.Field]bool{}}
	return code("func (m *" + s.Name + ") write(b []byte) (_ []byte, err error)").BlockFunc(func(g *jen.Group) {
		w.fillTags(g)
		if s.Lead > 0 && s.Fields[0].Word != nil {
			w.anchor(g, 0, code("len(b) - 1"))
		}
		for i := 0; ; {
			w.closeRegions(g, i)
			if i > 0 && i < len(s.Fields) {
				g.Line()
			}
			if i == 0 || !simple(s.Fields[i-1]) {
				w.anchor(g, i, code("len(b)"))
			}
			if i == len(s.Fields) {
				break
			}
			if simple(s.Fields[i]) {
				end := w.groupEnd(i, w.nextEnd(i))
				w.group(g, s.Fields[i:end])
				i = end
			} else {
				w.field(g, s.Fields[i])
				i++
			}
		}
		for _, sum := range s.Sums {
			value := jen.Qual(sum.Sum.Path, sum.Sum.Func).Call(code("b[$:$]", w.position(sum.Over.First, 0), w.position(sum.Over.End, 0)))
			w.patch(g, sum, value, sum.Number.GoType())
		}
		g.Add(code("return b, nil"))
	})
}

// nextEnd returns where the first region ends after the ith field, or else the struct.
func (w *writer) nextEnd(i int) int {
	end := len(w.s.Fields)
	for _, r := range w.s.Regions {
		if r.End > i {
			end = min(end, r.End)
		}
	}
	return end
}

// valueOf returns what is written for a field of Data.
func (w *writer) valueOf(f *protoplan.Field) jen.Code {
	if tag := w.tags[f]; tag != nil {
		return tag
	}
	return member(f)
}

func (w *writer) when(g *jen.Group, f *protoplan.Field, then func(*jen.Group)) *jen.Statement {
	if f.If == nil {
		then(g)
		return nil
	}
	return g.If(holds(f.If, w.valueOf(f.If.Field))).BlockFunc(then)
}

// fillTags gives each tag the value of its union's case. Where several unions or a
// condition depend on one tag, all are checked once all have had their say.
func (w *writer) fillTags(g *jen.Group) {
	var later []*protoplan.Field
	for _, f := range w.s.Fields {
		if f.Kind != protoplan.KindUnion {
			continue
		}
		fills := slices.ContainsFunc(f.Union.Cases, func(c *protoplan.Case) bool { return c.Only() != nil }) && (f.If == nil || len(f.If.Field.Unions) == 0)
		alone := fills && len(f.Tag.Unions) == 1
		if fills && w.tags[f.Tag] == nil {
			w.tags[f.Tag] = w.local(nameOf(f.Tag))
			g.Add(code("$ := $", w.tags[f.Tag], member(f.Tag)))
		}
		if fills {
			w.when(g, f, func(g *jen.Group) { w.matchTag(g, f, true, alone) })
		}
		if !alone {
			later = append(later, f)
		}
	}
	for _, f := range later {
		w.when(g, f, func(g *jen.Group) { w.matchTag(g, f, false, true) })
	}
}

func (w *writer) matchTag(g *jen.Group, f *protoplan.Field, fill, check bool) {
	tag, n := w.valueOf(f.Tag), f.Tag.Number
	g.Switch(member(f).Dot("Case")).BlockFunc(func(g *jen.Group) {
		for _, one := range f.Union.Cases {
			var others []protoplan.Values
			for _, other := range f.Union.Cases {
				if one.Default && other != one {
					others = append(others, other.Values...)
				}
			}
			var body []jen.Code
			if check && one.ByPointer {
				body = append(body, jen.If(code("$ == nil", member(f).Dot(one.Name))).Block(
					refuse(wiregen("Wrong").Call(jen.Lit(f.Label), writing, jen.Lit(protoplan.A(one.Name)), jen.Lit("nil")))))
			}
			switch {
			case fill && one.Only() != nil:
				body = append(body, code("$ = $", tag, wireValue(n, one.Only())))
			case !check:
				continue
			case !one.Default:
				body = append(body, jen.If(code("!($)", among(tag, n, one.Values))).Block(refuse(wrongTag(f.Tag, tag, writing, one.Describe(n)+" for "+one.Name))))
			case others != nil:
				body = append(body, jen.If(among(tag, n, others)).Block(refuse(wrongTag(f.Tag, tag, writing, "a value that only the default has"))))
			}
			g.Case(jen.Id(one.Const())).Block(body...)
		}
		if check {
			g.Default().Block(refuse(wiregen("Wrong").Call(jen.Lit(f.Label), writing, jen.Lit(protoplan.A(f.Union.Name)+" with a Case"), jen.Lit("none"))))
		}
	})
}

// field writes one that is not simple.
func (w *writer) field(g *jen.Group, f *protoplan.Field) {
	statement := w.when(g, f, func(g *jen.Group) { w.present(g, f) })
	if statement == nil || f.Role != protoplan.Data {
		return
	}
	statement.Else().If(isSet(f.Value, member(f))).Block(
		refuse(wiregen("Wrong").Call(jen.Lit(f.Label), writing, jen.Lit("no value (if: "+f.If.Text+")"), jen.Lit("one"))))
}

func isSet(v *protoplan.Value, src jen.Code) jen.Code {
	switch {
	case v.Kind == protoplan.KindNumber && v.Number.Bool:
		return src
	case v.Kind == protoplan.KindNumber:
		return code("$ != 0", src)
	case v.Kind == protoplan.KindUnion:
		return code("$.Case != 0", src)
	case v.Kind == protoplan.KindBytes || v.Kind == protoplan.KindList:
		return code("len($) > 0", src)
	}
	return code("!$(&$)", wiregen("IsZero"), src)
}

func (w *writer) present(g *jen.Group, f *protoplan.Field) {
	switch {
	case f.Role == protoplan.Data:
		w.value(g, target{f.Value, w.valueOf(f), f.Label, nameOf(f)})
	case f.ConstBytes != nil:
		g.Add(code("b = append(b, $...)", rawString(f.ConstBytes)))
	case f.Const != nil:
		g.Add(code("b = append(b, $...)", rawString(f.Number.Encode(f.Const))))
	case f.Role == protoplan.Padding && f.Size.Min > 0:
		g.Add(code("b = $(b, 0, $)", wiregen("Pad"), decimal(f.Size.Min)))
	case f.Role == protoplan.CountOf:
		w.appendLength(g, f.Length, f.Label, w.count(f))
	case f.Role != protoplan.SizeOf || f.Kind == protoplan.KindWidths:
	case !w.sizeAhead(g, f):
		g.Add(code("b = append(b, 0)"))
	}
}

func (w *writer) count(f *protoplan.Field) jen.Code {
	return jen.Len(member(w.s.Fields[f.Over.First]))
}

// sizeAhead writes a varint before its region if a sum of lengths gives it, so that no bytes have to move.
func (w *writer) sizeAhead(g *jen.Group, size *protoplan.Field) bool {
	fields := w.s.Fields[size.Over.First:size.Over.End]
	var always []jen.Code
	var total int64
	sometimes := map[*protoplan.Field]jen.Code{}
	for _, f := range fields {
		fixed, varying, ok := sizeTerms(f)
		switch {
		case !ok:
			return false
		case f.If != nil && varying != nil:
			sometimes[f] = offset(varying, fixed)
		case f.If != nil:
			sometimes[f] = decimal(fixed)
		default:
			if total += fixed; varying != nil {
				always = append(always, varying)
			}
		}
	}
	n := w.local(nameOf(size))
	g.Add(code("$ := $", n, jen.Custom(jen.Options{Separator: " + "}, append([]jen.Code{decimal(total)}, always...)...)))
	for _, f := range fields {
		if more := sometimes[f]; more != nil {
			w.when(g, f, func(g *jen.Group) { g.Add(code("$ += $", n, more)) })
		}
	}
	w.appendLength(g, size.Length, size.Label, n)
	w.ahead[size] = true
	return true
}

// sizeTerms returns the bytes of a field that is there, as a number and an expression that may be nil.
func sizeTerms(f *protoplan.Field) (fixed int64, varying jen.Code, ok bool) {
	switch {
	case f.Word != nil:
		return f.Bytes.Min, nil, true
	case f.Size.Fixed() || f.Role == protoplan.Padding:
		return f.Size.Min, nil, true
	case f.Kind == protoplan.KindBytes:
		varying = jen.Len(member(f))
	case f.Packed():
		varying = packedSize(f.Value, jen.Len(member(f)))
	default:
		return 0, nil, false
	}
	if prefix := f.End.Prefix; prefix != nil {
		return int64(prefix.Number.Bits / 8), varying, prefix.Number.Bits > 0
	}
	return int64(len(f.End.Until)), varying, true
}

// closeRegions fills in the sizes of the regions that end before the ith field, the inner ones first.
func (w *writer) closeRegions(g *jen.Group, i int) {
	for _, r := range slices.Backward(w.s.Regions) {
		f := r.By
		if r.End != i || w.ahead[f] {
			continue
		}
		size := w.local(nameOf(f))
		if r.First == r.End {
			g.Add(code("$ := 0", size))
		} else {
			g.Add(code("$ := len(b[$:])", size, w.position(r.First, 0)))
		}
		if f.Kind == protoplan.KindWidths {
			w.widths(g, f, size)
			continue
		}
		checkLength(g, size, f.Length.Span, f.Label, writing, refuse)
		value := offset(size, -f.Length.Adjust)
		if f.Word != nil {
			w.patch(g, f, value, "int")
			continue
		}
		g.Add(code("b = $(b, $, uint64($))", wiregen("PutUvarint"), w.position(f.Index, 0), value))
		w.moved(g, f, wiregen("Extra").Call(code("uint64($)", value)))
	}
}

// moved follows the insertion of some bytes in the place of f.
func (w *writer) moved(g *jen.Group, f *protoplan.Field, bytes jen.Code) {
	for i := f.Index + 1; i <= len(w.s.Fields); i++ {
		if anchor := w.anchors[i]; anchor != nil {
			anchor.when(g, func(v jen.Code) jen.Code { return code("$ += $", v, bytes) })
		}
	}
}

// widths inserts a size in the width that its tag has chosen, or else the first that it fits, and fills in the tag.
func (w *writer) widths(g *jen.Group, f *protoplan.Field, size jen.Code) {
	n, tag, width := f.Tag.Number, w.local(nameOf(f.Tag)), w.local("width")
	fits := func(one protoplan.Width) jen.Code {
		span := one.Length.Span
		below := code("$ <= $", widened(size, protoplan.Span{Max: min(span.Max, protoplan.Unbounded-1)}), decimal(min(span.Max, protoplan.Unbounded-1)))
		if span.Min > 0 {
			return code("$ >= $ && $", size, decimal(span.Min), below)
		}
		return below
	}
	g.Add(code("$ := $", tag, member(f.Tag)))
	g.Switch().BlockFunc(func(g *jen.Group) {
		for _, one := range f.Widths[1:] {
			g.Case(code("$ == $ && $", tag, wireValue(n, one.Tag), fits(one)))
		}
		for _, one := range f.Widths {
			g.Case(fits(one)).Block(code("$ = $", tag, wireValue(n, one.Tag)))
		}
		span := f.Length.Span
		g.Default().Block(refuse(wiregen("WrongLength").Call(jen.Lit(f.Label), writing, code("int64($)", size), decimal(span.Min), decimal(span.Max))))
	})
	g.Add(code("var $ int", width))
	g.Switch(tag).BlockFunc(func(g *jen.Group) {
		for _, one := range f.Widths {
			g.Case(wireValue(n, one.Tag)).BlockFunc(func(g *jen.Group) {
				number := one.Length.Number
				g.Add(code("$ = $", width, jen.Lit(number.Bits/8)))
				g.Add(code("b = $(b, $, $)", wiregen("Widen"), w.position(f.Index, 0), width))
				w.put(g, number, func(more int64) jen.Code { return w.position(f.Index, more) }, offset(size, -one.Length.Adjust), "int")
			})
		}
	})
	w.moved(g, f, width)
	value, typ := bitsOf(n, tag)
	w.patch(g, f.Tag, value, typ)
}
