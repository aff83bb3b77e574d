package protocol

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/spec"
)

// A readMode is one of the functions that a struct may need to be read. It is its name.
type readMode string

const (
	inSize    readMode = "read"     // all of it has come
	asFrame   readMode = "decode"   // no size is around it
	asPart    readMode = "readPart" // all of it has come, between delimiters or in a datagram, and no size is around it
	measuring readMode = "measure"  // only to learn whether all of it has come
)

func (m readMode) comment(p *protoplan.Protocol) string {
	switch {
	case m == measuring:
		return "measure is decode without the contents, and skips what p has seen."
	case m == asPart:
		return "readPart reads m from a whole frame, and goes on after a mistake inside a size."
	case m == inSize:
		return ""
	case p.Streams():
		return "decode reads m where b may be only the start of it."
	}
	return "decode reads m from the whole of b."
}

type readerOf struct {
	s    *protoplan.Struct
	mode readMode
}

// fromStart reports whether the struct always begins at 0, which makes its header's offsets constants.
func (r readerOf) fromStart() bool { return r.mode == asFrame && !r.s.Nested }

func (f *file) want(r readerOf) {
	if _, wanted := f.readers[r]; !wanted {
		f.readers[r], f.unread = nil, append(f.unread, r)
	}
}

func (f *file) callReader(r readerOf, into, lists, b, at jen.Code) jen.Code {
	f.want(r)
	args := []jen.Code{b, at}
	if r.fromStart() {
		args = args[:1]
	}
	if r.mode == measuring {
		args = slices.Insert(args, 0, jen.Code(jen.Id("p")))
	} else if r.s.HasLists {
		args = slices.Insert(args, 0, lists)
	}
	return jen.Add(into).Dot(string(r.mode)).Call(args...)
}

// A reader writes a function that reads a struct from b[at:], and returns the offset of its end.
type reader struct {
	function
	mode    readMode
	regions []*protoplan.Region           // that it has yet to enter
	held    map[*protoplan.Field]jen.Code // each size and count as an int, and each checksum that is not verified
	tags    map[*protoplan.Field]*lazy    // the offset of each number, for an error about it as a tag
	checked *protoplan.Field              // a trailer, ahead of its turn
	bad     *lazy                         // the first contained mistake, where reading goes on after one
}

// An input is the bytes that some fields are read from, and what a mistake in them does.
type input struct {
	b       func() jen.Code
	open    bool  // more may come after them
	guards  bool  // a mistake inside a size that begins here is contained
	guarded bool  // they are inside such a size
	last    bool  // nothing follows these fields in the function
	kept    int   // bytes that have been cut from their end, for fields that follow them
	have    int64 // bytes that are known to be there for the first of them
	next    int   // the field after the one in hand, if that is always there and inside no size; or 0
	// fail returns err. The offset is how far the bytes have been looked at.
	fail func(reach, err jen.Code) jen.Code
}

func (in input) lastIf(last bool) input {
	in.last = in.last && last
	return in
}

func (in input) end() jen.Code { return code("len($)", in.b()) }

var cursor = jen.Id("at")

func (f *file) reader(of readerOf) jen.Code {
	r := &reader{function: f.newFunc(of.s), mode: of.mode, regions: of.s.Regions, held: map[*protoplan.Field]jen.Code{}, tags: map[*protoplan.Field]*lazy{}}
	first := jen.Null()
	if r.mode == measuring {
		first = code("p *$,", wiregen("Progress"))
	} else if r.s.HasLists {
		first = code("s *lists,")
	}
	rest := "b []byte, at int) (_ int, err error)"
	if of.fromStart() {
		rest = "b []byte) (at int, err error)"
	}
	whole := r.mode == asFrame && !f.Streams()
	in := input{
		b: func() jen.Code { return jen.Id("b") }, open: r.mode != inSize && f.Streams(), guards: r.mode == asFrame || r.mode == asPart, last: !whole,
		fail: func(reach, err jen.Code) jen.Code { return jen.Return(reach, err) },
	}
	return code("func (m *"+r.s.Name+") "+string(r.mode)+"($ "+rest, first).BlockFunc(func(g *jen.Group) {
		r.bad = &lazy{name: func() string { return "bad" }}
		r.bad.when(g, func(v jen.Code) jen.Code { return code("var $ error", v) })
		all := protoplan.Range{End: len(r.s.Fields)}
		if whole && f.Framing == spec.FramingDatagram && r.s.Sums == nil { // then it is a size, for all but its header
			all.First = r.headerEnd()
			r.fields(g, in, protoplan.Range{End: all.First})
			g.Line()
			in.guards, in.guarded = false, true
			in.fail = func(_, err jen.Code) jen.Code { return jen.Return(cursor, wiregen("Contained").Call(err)) }
		}
		r.fields(g, in, all)
		r.boundary(g, in, len(r.s.Fields))
		if whole {
			r.exact(g, in, r.s.Name, in.end())
		}
		if r.bad.claimed != "" {
			g.Return(cursor, r.bad.use())
		} else {
			g.Return(cursor, jen.Nil())
		}
	})
}

// headerEnd returns the end of the simple fields that the struct begins with.
func (r *reader) headerEnd() (i int) {
	for i < len(r.s.Fields) && simple(r.s.Fields[i]) && r.s.Innermost(i) == nil {
		i++
	}
	return i
}

func (r *reader) fields(g *jen.Group, in input, of protoplan.Range) {
	for i := of.First; ; {
		if i > of.First && i < of.End {
			in.have = 0
			g.Line()
		}
		if i < of.End {
			r.boundary(g, in, i)
		}
		switch {
		case len(r.regions) > 0 && r.regions[0].First == i && r.regions[0].End <= of.End:
			region := r.regions[0]
			r.regions = r.regions[1:]
			r.region(g, in.lastIf(region.End == of.End), region)
			i = region.End
		case i == of.End:
			return
		case simple(r.s.Fields[i]):
			end := r.groupEnd(i, of.End)
			if len(r.regions) > 0 {
				end = min(end, r.regions[0].First)
			}
			r.group(g, in, r.s.Fields[i:end])
			i = end
		default:
			r.field(g, in.lastIf(i+1 == of.End), r.s.Fields[i])
			i++
		}
	}
}

// boundary is the place before the ith field. It verifies the checksums that are due.
func (r *reader) boundary(g *jen.Group, in input, i int) {
	if in.guarded {
		return
	}
	r.anchor(g, i, cursor)
	for _, f := range r.s.Sums {
		found := r.held[f]
		if found == nil || f.Over.End > i {
			continue
		}
		delete(r.held, f)
		want := r.local("want")
		sum := jen.Qual(f.Sum.Path, f.Sum.Func).Call(code("b[$:$]", r.position(f.Over.First, 0), r.position(f.Over.End, 0)))
		g.If(code("$ := $; $ != $", want, sum, found, want)).Block(
			in.fail(cursor, wiregen("WrongSum").Call(jen.Lit(f.Label), r.position(f.Index, 0), want, found)))
	}
}

func (r *reader) sumsAreDue() bool {
	return slices.ContainsFunc(r.s.Sums, func(f *protoplan.Field) bool { return r.held[f] != nil })
}

// ends reports whether a mistake at in can be returned at once.
func (r *reader) ends(in input) bool { return in.last && r.bad.claimed == "" && !r.sumsAreDue() }

// need makes sure of size more bytes. cut is the error if none can come.
func (r *reader) need(g *jen.Group, in input, size, cut jen.Code) {
	short := in.fail(cursor, cut)
	if in.open {
		short = jen.Return(code("at + $", size), wiregen("ErrMore"))
	}
	g.If(code("$ - at < $", in.end(), size)).Block(short)
}

func (r *reader) needFor(g *jen.Group, in input, label string, size jen.Code) {
	r.need(g, in, size, wiregen("Cut").Call(in.b(), cursor, jen.Lit(label), size))
}

// take returns the end of the next size bytes.
func (r *reader) take(g *jen.Group, in input, label, name string, size jen.Code) jen.Code {
	r.needFor(g, in, label, size)
	end := r.local(name)
	g.Add(code("$ := at + $", end, size))
	if in.next > 0 && r.mode == asFrame && r.Framing == spec.FramingResync {
		r.trailer(g, in, end)
	}
	return end
}

// trailer checks a constant at the end of the struct as soon as its place is known, so
// that most false starts cost nothing. The field in.next is at end.
func (r *reader) trailer(g *jen.Group, in input, end jen.Code) {
	rest, last := r.s.Fields[in.next:], r.s.Fields[len(r.s.Fields)-1]
	want := last.ConstBytes
	if last.Const != nil && last.Word != nil && last.Number.Bits == 8*last.Word.Bytes() {
		want = last.Number.Encode(last.Const)
	}
	if want == nil || len(rest) == 0 || r.s.Innermost(last.Index) != nil || slices.ContainsFunc(rest, func(f *protoplan.Field) bool { return !simple(f) }) {
		return
	}
	size := int64(fixedBytes(rest))
	at := offset(end, size-int64(len(want)))
	found := code("b[$:$]", at, offset(end, size))
	g.If(code("len(b) < $", offset(end, size))).Block(jen.Return(offset(end, size), wiregen("ErrMore")))
	g.If(code("string($) != $", found, rawString(want))).Block(
		in.fail(cursor, wiregen("WrongBytes").Call(jen.Lit(last.Label), at, jen.Lit(protoplan.ShowBytes(want)), found)))
	r.checked = last
}

func (r *reader) exact(g *jen.Group, in input, label string, end jen.Code) {
	g.If(code("at != $", end)).Block(in.fail(cursor, wiregen("LeftOver").Call(jen.Lit(label), cursor, end)))
}

// fills reports whether the last of some fields takes all the bytes that are left.
func (r *reader) fills(of protoplan.Range) bool {
	if of.First == of.End {
		return false
	}
	f := r.s.Fields[of.End-1]
	inner := r.s.Innermost(f.Index)
	return f.If == nil && f.Greedy && takesAll(f.Value) && inner.First <= of.First
}

// takesAll reports whether the content of v always runs to the end of its size.
func takesAll(v *protoplan.Value) bool {
	return v.Kind == protoplan.KindBytes || v.Kind == protoplan.KindOwn && !v.Own.Self || v.Kind == protoplan.KindList && (!v.Packed() || v.Item.Size.Max <= 1)
}

func (r *reader) region(g *jen.Group, in input, region *protoplan.Region) {
	if in.open {
		in.next = region.End
	}
	end := r.take(g, in, region.By.Label, "end", r.held[region.By])
	content := func(of protoplan.Range, kept int) func(*jen.Group, input) {
		return func(g *jen.Group, inner input) {
			inner.kept, inner.have = kept, region.By.Length.Span.Min-int64(kept)
			r.fields(g, inner, of)
		}
	}
	if r.mode == measuring {
		r.regions = slices.DeleteFunc(slices.Clone(r.regions), func(inner *protoplan.Region) bool { return region.Has(inner.By.Index) || region.Has(inner.First) })
	}
	cut := r.guardedEnd(region)
	if in.guards = in.guards && cut >= 0; in.guards {
		r.holdsSums(g, in, region, cut, end)
	}
	if !in.guards || cut == region.End {
		r.inside(g, in, r.lastLabel(region.Range), end, r.fills(region.Range), content(region.Range, 0))
		return
	}
	// The checksum says whether the frame is sound, so it is read even after a mistake.
	head, tail := protoplan.Range{First: region.First, End: cut}, fixedBytes(r.s.Fields[cut:region.End])
	tailAt := r.local("tail")
	g.Add(code("$ := $ - $", tailAt, end, jen.Lit(tail)))
	g.If(code("$ < at", tailAt)).Block(in.fail(cursor, wiregen("Cut").Call(code("$[:$]", in.b(), end), cursor, jen.Lit(r.s.Fields[cut].Label), jen.Lit(tail))))
	r.inside(g, in.lastIf(false), r.lastLabel(head), tailAt, r.fills(head), content(head, tail))
	in.have = int64(tail)
	r.fields(g, in, protoplan.Range{First: cut, End: region.End})
}

// lastLabel is what an error calls the end of some fields.
func (r *reader) lastLabel(of protoplan.Range) string {
	if of.First == of.End || r.s.Fields[of.End-1].If != nil {
		return r.s.Name
	}
	return r.s.Fields[of.End-1].Label
}

func fixedBytes(fields []*protoplan.Field) (n int) {
	for _, f := range fields {
		n += int(f.Bytes.Min)
	}
	return n
}

// holdsSums makes sure that a region is long enough for the ranges of checksums that begin
// or end among its fields before cut, since those are verified even if these cannot be read.
func (r *reader) holdsSums(g *jen.Group, in input, region *protoplan.Region, cut int, end jen.Code) {
	last := region.First
	for _, f := range r.s.Sums {
		for _, i := range []int{f.Over.First, f.Over.End} {
			if i < cut {
				last = max(last, i)
			}
		}
	}
	if last > region.First {
		size := jen.Lit(fixedBytes(r.s.Fields[region.First:last]) + fixedBytes(r.s.Fields[cut:region.End]))
		g.If(code("$ - at < $", end, size)).Block(in.fail(cursor, wiregen("Cut").Call(code("$[:$]", in.b(), end), cursor, jen.Lit(region.By.Label), size)))
	}
}

// guardedEnd returns the end of the fields of a region that can be given up after a
// mistake, and still leave every checksum to be verified. It is -1 if there are none.
func (r *reader) guardedEnd(region *protoplan.Region) int {
	cut := region.End
	if i := slices.IndexFunc(r.s.Fields[region.First:region.End], func(f *protoplan.Field) bool { return f.Role == protoplan.Checksum }); i >= 0 {
		first := region.First + i
		for cut > region.First && simple(r.s.Fields[cut-1]) {
			cut--
		}
		if cut == region.First {
			cut = first
		}
		straddles := func(inner *protoplan.Region) bool {
			return region.Has(inner.First) && inner.End > cut || region.Has(inner.By.Index) && inner.First == inner.End
		}
		if cut > first || cut == region.First || slices.ContainsFunc(r.regions, straddles) {
			return -1
		}
	}
	unknown := func(i int) bool { // until the fields before it have been read
		return i > region.First && i < cut && slices.ContainsFunc(r.s.Fields[region.First:i], func(f *protoplan.Field) bool { return !simple(f) })
	}
	if slices.ContainsFunc(r.s.Sums, func(f *protoplan.Field) bool { return unknown(f.Over.First) || unknown(f.Over.End) }) {
		return -1
	}
	return cut
}

// inside reads content, which has to end at end unless it is sure to.
func (r *reader) inside(g *jen.Group, in input, label string, end jen.Code, sure bool, content func(*jen.Group, input)) {
	inner := input{fail: in.fail, guarded: in.guarded || in.guards}
	read := func(g *jen.Group) {
		inner.b = r.lazy(g, "body", func() jen.Code { return code("$[:$]", in.b(), end) }).use
		if content(g, inner); !sure {
			r.exact(g, inner, label, end)
		}
	}
	switch {
	case r.mode == measuring:
		g.Add(code("at = $", end))
	case !in.guards:
		read(g)
	case r.ends(in):
		inner.fail = func(_, err jen.Code) jen.Code { return jen.Return(end, wiregen("Contained").Call(err)) }
		read(g)
	default:
		inner.fail = func(_, err jen.Code) jen.Code { return jen.Return(err) }
		g.Add(code("$ = $(bad, $())", r.bad.use(), wiregen("Contain"), jen.Func().Params().Error().BlockFunc(func(g *jen.Group) {
			read(g)
			g.Return(jen.Nil())
		})))
		g.Add(code("at = $", end))
	}
}

// wanted reports whether anything will ask for the value of a field that is filled in.
func (r *reader) wanted(f *protoplan.Field) bool {
	switch {
	case f.Role == protoplan.Padding || f == r.checked:
		return false
	case r.mode != measuring:
		return true
	case f.Role == protoplan.CountOf:
		return r.s.Innermost(f.Over.First) == nil
	case f.Role == protoplan.SizeOf:
		outermost := r.s.Regions[slices.IndexFunc(r.s.Regions, func(region *protoplan.Region) bool { return region.By == f || region.Has(f.Over.First) })]
		return outermost.By == f
	}
	return f.Role != protoplan.Checksum
}

// field reads one that is not simple.
func (r *reader) field(g *jen.Group, in input, f *protoplan.Field) {
	if f.If == nil {
		if prefix := f.End.Prefix; in.open && f.End.By == protoplan.BySize && (prefix == nil || prefix.Absent == nil) {
			in.next = f.Index + 1
		}
		r.present(g, in, f)
		return
	}
	g.If(holds(f.If, member(f.If.Field))).BlockFunc(func(g *jen.Group) { r.present(g, in, f) })
}

func member(f *protoplan.Field) *jen.Statement { return jen.Id("m").Dot(f.GoName) }

func (r *reader) present(g *jen.Group, in input, f *protoplan.Field) {
	t := target{v: f.Value, label: f.Label, name: nameOf(f)}
	if f.Role == protoplan.Data {
		t.into = member(f)
	}
	tail := f.Tail - in.kept
	switch {
	case f.Kind == protoplan.KindWidths:
		r.widths(g, in, f)
	case f.Kind == protoplan.KindNumber:
		raw, advance := r.fetch(g, in, f.Number, t, r.wanted(f))
		r.store(g, in, f, raw, cursor)
		g.Add(advance)
	case f.ConstBytes != nil:
		size := jen.Lit(len(f.ConstBytes))
		r.needFor(g, in, f.Label, size)
		r.constantBytes(g, in, f, code("$[at:at+$]", in.b(), size), cursor)
		g.Add(code("at += $", size))
	case f.Greedy && (tail > 0 || in.guards):
		if tail > 0 {
			r.needFor(g, in, r.s.Fields[f.Index+1].Label, jen.Lit(tail))
		}
		end := r.local(t.name + "End")
		g.Add(code("$ := $", end, offset(in.end(), int64(-tail))))
		r.upTo(g, in, t, end)
	default:
		r.value(g, in, t)
	}
}
