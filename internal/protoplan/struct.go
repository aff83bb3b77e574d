package protoplan

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/loopgen/loopgen/spec"
)

// strukt works out the struct e, which has the fields of source. It stops at the first
// field with a mistake, since the place of the others depends on that.
func (c *checker) strukt(e, source *entry, lead int) *Struct {
	if !c.onlyKeys(source.Field, "a struct", "fields") {
		return nil
	}
	if has(source.Field, "type") {
		c.errs.Errorf(source.Keys["type"], "type cannot be beside fields").Hintf("keep one of them")
		return nil
	}
	s := &Struct{Name: e.Name.Value, Doc: e.Doc.Value, Pos: e.Name.Pos, Lead: lead}
	b := structBuilder{checker: c, Struct: s, source: source.Fields, bit: lead, counters: map[int]*Field{}}
	if !b.checkNames() {
		return nil
	}
	for i := range b.source {
		if !b.add(i) {
			return nil
		}
	}
	if !b.layOut() {
		return nil
	}
	return s
}

// A structBuilder is a struct with some of its fields.
type structBuilder struct {
	*checker
	*Struct
	source   []spec.Field
	index    map[string]int
	counters map[int]*Field // by the index of the list
	word     *Word          // that has yet to end on a byte
	bit      int            // the bits of that, or of a byte that the struct shares
}

func (b *structBuilder) checkNames() bool {
	const maxFields = 1000
	if len(b.source) > maxFields {
		b.errs.Errorf(b.Pos, "%s has more than %d fields", b.Name, maxFields).Hintf("split it into several types")
		return false
	}
	b.index = map[string]int{}
	for i, f := range b.source {
		name := f.Name.Value
		switch first, taken := b.index[name]; {
		case name == "_":
		case !fieldName.MatchString(name):
			b.errs.Errorf(f.Name.Pos, "%q cannot be the name of a field", name).Hintf("use letters, digits and _, and begin with a letter")
			return false
		case taken:
			b.errs.Errorf(f.Name.Pos, "%s has two fields called %s", b.Name, name).Notef(b.source[first].Name.Pos, "the first is here")
			return false
		default:
			b.index[name] = i
		}
	}
	return true
}

var roles = map[string]Role{"const": Const, "size_of": SizeOf, "count_of": CountOf, "checksum": Checksum}

func (b *structBuilder) add(i int) bool {
	src := b.source[i]
	f := &Field{Name: src.Name.Value, Doc: src.Doc.Value, Pos: src.Name.Pos, Index: i}
	if !b.role(f, src) {
		return false
	}
	at := place{in: b, name: b.Name + GoName(f.Name), lead: b.bit % 8, counter: b.counters[i]}
	typ := without(src, fieldKeys...)
	switch {
	case f.Role == SizeOf && has(src, "switch"):
		f.Value = b.widths(typ, at)
	case f.Role == SizeOf || f.Role == CountOf:
		f.Value = b.value(without(typ, "adjust"), at)
	case f.Role != Data && has(src, "switch"):
		b.errs.Errorf(f.Pos, "a union needs a name, and is not filled in").Hintf("call it something such as body")
	default:
		f.Value = b.value(typ, at)
	}
	if f.Value == nil || has(src, "if") && !b.condition(f, src.If) || !b.fill(f, src) || !b.place(f) {
		return false
	}
	if at.counter != nil && (f.Kind != KindList || f.If != nil || f.Role != Data) {
		b.errs.Errorf(b.source[at.counter.Index].CountOf.Pos, "%s is not a list that is always there", f.Name).Hintf("for its bytes, write size_of; or give the list a count of its own")
		return false
	}
	switch f.Kind {
	case KindUnion:
		f.Tag.Unions = append(f.Tag.Unions, f)
	case KindWidths:
		f.Tag.Sizes = f
	}
	b.Fields = append(b.Fields, f)
	return true
}

// role says what f is for, and names it.
func (b *structBuilder) role(f *Field, src spec.Field) bool {
	by := ""
	for _, key := range fieldKeys {
		if role, ok := roles[key]; ok && has(src, key) {
			if by != "" {
				b.errs.Errorf(src.Keys[key], "a field cannot have both %s and %s", by, key).Hintf("remove one of them")
				return false
			}
			f.Role, by = role, key
		}
	}
	if has(src, "over") && f.Role != Checksum {
		b.errs.Errorf(src.Keys["over"], "over is for a checksum").Hintf("add one, such as checksum: crc32")
		return false
	}
	label := f.Name
	switch {
	case f.Name != "_" && f.Role == Data:
		f.GoName = GoName(f.Name)
	case f.Name != "_":
	case f.Role == Data:
		f.Role, label = Padding, "padding"
	default:
		label = strings.TrimSuffix(by, "_of")
		if of := src.SizeOf.Value + src.CountOf.Value; of != "" && of != "rest" {
			label += "(" + of + ")"
		}
	}
	f.Label = b.Name + "." + label
	return true
}

// fill reads what a field that is filled in holds.
func (b *structBuilder) fill(f *Field, src spec.Field) bool {
	if f.If != nil && f.Role > Padding {
		b.errs.Errorf(src.Keys["if"], "a size, a count or a checksum is always there").
			Hintf("move it to a struct with the fields that it is for, and put the if on that; or write size: or count: on the field")
		return false
	}
	if f.Role > Padding && f.Kind != KindNumber && f.Kind != KindWidths {
		b.errs.Errorf(src.Pos, "a size, a count or a checksum is an integer").Hintf("give it a type such as u16")
		return false
	}
	switch f.Role {
	case Const:
		return b.constant(f, src)
	case Padding:
		return b.padding(f)
	case SizeOf:
		return b.measure(f, src, src.SizeOf)
	case CountOf:
		return b.measure(f, src, src.CountOf) && b.counts(f, src)
	case Checksum:
		return b.checksum(f, src)
	}
	return true
}

func (b *structBuilder) constant(f *Field, src spec.Field) bool {
	if f.Kind == KindNumber && f.Number.Encoding != Float {
		f.Const = b.literal(src.Const, f.Number)
		return f.Const != nil
	}
	if f.Kind != KindBytes {
		b.errs.Errorf(src.Keys["const"], "only an integer, a flag or bytes can be a constant")
		return false
	}
	content, end := b.bytesLiteral(src.Const), f.End
	size := int64(len(content))
	switch {
	case content == nil:
		return false
	case size < f.Bounds.Min || size > f.Bounds.Max || f.UTF8 && !utf8.Valid(content),
		end.Prefix != nil && exactly(len(content)).both(end.Prefix.Span).empty(),
		end.N > 0 && (len(content) > end.N || len(content) < end.N && (end.Pad == nil || end.N > 256)):
		b.errs.Errorf(src.Const.Pos, "this constant does not fit its field")
		return false
	case end.Prefix != nil:
		content = append(end.Prefix.Number.Encode(big.NewInt(size-end.Prefix.Adjust)), content...)
	case end.Pad != nil:
		content = append(content, slices.Repeat([]byte{*end.Pad}, end.N-len(content))...)
	}
	f.ConstBytes = append(content, end.Until...)
	f.Value = &Value{Kind: KindBytes, End: End{By: BySize, N: len(f.ConstBytes)}, Shape: Shape{Size: exactly(len(f.ConstBytes)), longest: f.Pos}}
	return true
}

func (b *structBuilder) padding(f *Field) bool {
	switch {
	case f.Kind == KindNumber && f.Number.Encoding != Varint && f.Number.Min.Sign() <= 0:
	case f.Kind == KindBytes && (f.End.N > 0 || f.End.By == ByRest && f.Bounds == anySize):
	default:
		b.errs.Errorf(f.Pos, "a field with no name could not be written back").
			Hintf("name it; padding is an integer, or bytes of a fixed size or to the end")
		return false
	}
	return true
}

// measure reads a size_of or a count_of.
func (b *structBuilder) measure(f *Field, src spec.Field, of spec.Text) bool {
	var ok bool
	if f.Over, ok = b.fieldRange(of, f); !ok {
		return false
	}
	if f.Over.First <= f.Index {
		b.errs.Errorf(of.Pos, "%s does not come after the field that measures it, so its end would be unknown when it is read", of.Value).
			Hintf("measure later fields; for a size that counts itself or its header, write size_of: rest with an adjust below 0")
		return false
	}
	if f.Kind == KindWidths {
		f.Length = &Length{Span: Span{Unbounded, 0}}
		for _, w := range f.Widths {
			f.Length.Span = f.Length.Span.either(w.Length.Span)
		}
		return true
	}
	f.Length = b.length(src, f.Number, src.Pos)
	return f.Length != nil
}

func (b *structBuilder) counts(f *Field, src spec.Field) bool {
	if f.Over.End != f.Over.First+1 || b.counters[f.Over.First] != nil {
		b.errs.Errorf(src.CountOf.Pos, "count_of names one list, which has no other count")
		return false
	}
	b.counters[f.Over.First] = f
	return true
}

// fieldRange reads rest, a field, or first..last.
func (b *structBuilder) fieldRange(text spec.Text, from *Field) (Range, bool) {
	if _, named := b.index["rest"]; text.Value == "rest" && !named {
		return Range{from.Index + 1, len(b.source)}, true
	} else if text.Value == "rest" && (b.index["rest"] != from.Index+1 || from.Index+2 != len(b.source)) {
		b.errs.Errorf(text.Pos, "rest could be the field of that name, or all that follow").Hintf("rename the field")
		return Range{}, false
	}
	first, last, isRange := strings.Cut(text.Value, "..")
	if !isRange {
		last = first
	}
	i, okFirst := b.named(strings.TrimSpace(first), text.Pos)
	j, okLast := b.named(strings.TrimSpace(last), text.Pos)
	if okFirst && okLast && j < i {
		b.errs.Errorf(text.Pos, "%s comes before %s", last, first).Hintf("write %s..%s", last, first)
		return Range{}, false
	}
	return Range{i, j + 1}, okFirst && okLast
}

func (b *structBuilder) named(name string, pos position) (int, bool) {
	i, ok := b.index[name]
	if !ok {
		var names []string
		for _, f := range b.source {
			if f.Name.Value != "_" {
				names = append(names, f.Name.Value)
			}
		}
		b.errs.Errorf(pos, "%s has no field %q", b.Name, name).Hintf("a field can refer only to those of its own struct").Suggest(name, names)
	}
	return i, ok
}

// earlier returns the integer or the flag that a switch or an if names, or nil.
func (b *structBuilder) earlier(name spec.Text) *Field {
	i, ok := b.named(name.Value, name.Pos)
	switch {
	case !ok:
	case i >= len(b.Fields):
		b.errs.Errorf(name.Pos, "%s has not been read yet when it is needed here", name.Value).Hintf("a field can depend only on an earlier one")
	case b.Fields[i].Role != Data:
		b.errs.Errorf(name.Pos, "%s is filled in from the fields around it, so none can depend on it", name.Value).
			Hintf("for a field that may be missing at the end of a size, write a list with max: 1")
	case b.Fields[i].Kind != KindNumber || b.Fields[i].Number.Encoding == Float:
		b.errs.Errorf(name.Pos, "%s is not an integer or a flag", name.Value)
	default:
		return b.Fields[i]
	}
	return nil
}

var conditionSyntax = regexp.MustCompile(`^(not\s+|!\s*)?(\w+)\s*(?:(==|!=|<=|>=|<|>|&)\s*([^\s&|=]+))?$`)

func (b *structBuilder) condition(f *Field, text spec.Text) bool {
	parts := conditionSyntax.FindStringSubmatch(text.Value)
	if parts == nil {
		b.errs.Errorf(text.Pos, "cannot read the condition %q", text.Value).Hintf("write one test, such as has_name, not short, qos > 0, kind == 1 or flags & 0x80")
		return false
	}
	on := b.earlier(spec.Text{Value: parts[2], Pos: text.Pos})
	if on == nil {
		return false
	}
	f.If = &Condition{Field: on, Not: parts[1] != "", Op: parts[3], Text: strings.Join(strings.Fields(text.Value), " ")}
	switch {
	case on.Number.Bool && f.If.Op != "":
		b.errs.Errorf(text.Pos, "%s is true or false", on.Name).Hintf("write if: %s, or if: not %s", on.Name, on.Name)
		return false
	case on.Number.Bool:
		return true
	}
	f.If.Op = cmp.Or(f.If.Op, "!=")
	f.If.Operand = b.operand(cmp.Or(parts[4], "0"), text.Pos, on.Number, on.Number.Low, on.Number.High)
	return f.If.Operand != nil
}
