package protoplan

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Amount puts a span of things into words, as in "1 to 8 bytes".
func Amount(s Span, thing string) string {
	plural := func(n int64) string {
		if n == 1 {
			return "1 " + thing
		}
		return fmt.Sprintf("%d %ss", n, thing)
	}
	switch {
	case s.Min == s.Max:
		return plural(s.Min)
	case s.Max >= Unbounded && s.Min == 0:
		return "any number of " + thing + "s"
	case s.Max >= Unbounded:
		return "at least " + plural(s.Min)
	case s.Min == 0:
		return "at most " + plural(s.Max)
	}
	return fmt.Sprintf("%d to %s", s.Min, plural(s.Max))
}

// Between puts the numbers from low to high into words.
func Between(low, high *big.Int) string {
	if low.Cmp(high) == 0 {
		return low.String()
	}
	return fmt.Sprintf("%v to %v", low, high)
}

// Show returns a value of n as a reader would write it: by its name, if it has one.
func (n *Number) Show(v *big.Int) string {
	switch named := n.Enum.Named(v); {
	case named != nil:
		return named.Name
	case n.Bool:
		return fmt.Sprint(v.Sign() != 0)
	}
	return n.Literal(v)
}

// Literal returns a tag or a constant as Go source, in the form that the spec uses.
func (n *Number) Literal(v *big.Int) string {
	if n.characters && within(v, big.NewInt(' '), big.NewInt('~')) {
		return fmt.Sprintf("%q", rune(v.Int64()))
	}
	if n.hex && v.Sign() >= 0 {
		return fmt.Sprintf("0x%0*x", min(n.GoBits(), 16)/4, v)
	}
	return v.String()
}

// ShowBytes returns b as text if it is that, and otherwise in hexadecimal.
func ShowBytes(b []byte) string {
	if IsText(b) {
		return fmt.Sprintf("%+q", b)
	}
	return fmt.Sprintf("%#x", b)
}

var word = regexp.MustCompile(`[A-Za-z]{4}`)

// IsText reports whether b is lines of ASCII, or has a word in it.
func IsText(b []byte) bool {
	return word.Match(b) || !slices.ContainsFunc(b, func(c byte) bool { return c > unicode.MaxASCII || !unicode.IsPrint(rune(c)) && c != '\r' && c != '\n' })
}

// Describe puts the values of a case's tag, which is an n, into words.
func (c *Case) Describe(n *Number) string {
	var all []string
	for _, v := range c.Values {
		if all = append(all, n.Show(v.Low)); v.Low.Cmp(v.High) != 0 {
			all[len(all)-1] += " to " + n.Show(v.High)
		}
	}
	if c.Default {
		all = append(all, "any other")
	}
	return strings.Join(all, ", ")
}

// DescribeTags puts the values that have a case into words.
func (u *Union) DescribeTags(n *Number) string {
	var all []Values
	for _, one := range u.Cases {
		all = append(all, one.Values...)
	}
	slices.SortFunc(all, func(a, b Values) int { return a.Low.Cmp(b.Low) })
	var joined Case
	for _, v := range all {
		if last := len(joined.Values) - 1; last >= 0 && !n.characters && n.Enum == nil && plus(joined.Values[last].High, 1).Cmp(v.Low) == 0 {
			joined.Values[last].High = v.High
		} else {
			joined.Values = append(joined.Values, v)
		}
	}
	return joined.Describe(n)
}

// Describe says what f is on the wire, as in "u16, 1 to 125". It is a field of s.
func (f *Field) Describe(s *Struct) string {
	words := f.Value.Describe()
	of := func() string {
		name := func(i int) string { return strings.TrimPrefix(s.Fields[i].Label, s.Name+".") }
		switch {
		case f.Over == Range{f.Index + 1, len(s.Fields)} && f.Over.End != f.Over.First+1:
			return "the rest"
		case f.Over.End == f.Over.First+1:
			return name(f.Over.First)
		}
		return name(f.Over.First) + " to " + name(f.Over.End-1)
	}
	switch f.Role {
	case Const:
		if words = "always " + ShowBytes(f.ConstBytes); f.Const != nil {
			words = f.Number.Name + ", always " + f.Number.Show(f.Const)
		}
	case Padding:
		words += ", padding"
	case SizeOf:
		words += ", the size of " + of() + f.Length.adjustment()
	case CountOf:
		words += ", the count of " + of() + f.Length.adjustment()
	case Checksum:
		words += ", " + f.Sum.Name + " of " + of()
	}
	if f.Greedy {
		if r := s.Innermost(f.Index); f.Tail == 0 && f.Kind != KindUnion && (r == nil || r.End-r.First > 1) {
			words += ", to the end"
		}
	}
	if f.If != nil {
		words += ", if " + f.If.Text
	}
	return words
}

func (l *Length) adjustment() string {
	switch {
	case l.Adjust < 0:
		return fmt.Sprintf(" plus %d", -l.Adjust)
	case l.Adjust > 0:
		return fmt.Sprintf(" less %d", l.Adjust)
	}
	return ""
}

// Describe says what v is on the wire.
func (v *Value) Describe() string {
	words, unit := "", "byte"
	switch v.Kind {
	case KindNumber:
		return v.Number.describe()
	case KindBytes:
		if words = "bytes"; v.UTF8 {
			words = "UTF-8"
		}
	case KindList:
		if words, unit = "list of "+v.Item.Describe(), "item"; strings.Contains(words, ",") {
			words = "list of (" + v.Item.Describe() + ")"
		}
	case KindStruct:
		words = v.Struct.Name
	case KindUnion:
		words = "chosen by " + v.Tag.Name
	case KindOwn:
		words = v.Own.Ref.Name
	case KindWidths:
		var names []string
		for _, w := range v.Widths {
			names = append(names, w.Length.Number.Name)
		}
		return strings.Join(names, " or ") + " by " + v.Tag.Name
	}
	switch end := v.End; {
	case end.Prefix != nil:
		what := map[By]string{BySize: "size", ByCount: "count"}[end.By]
		words += fmt.Sprintf(", after its %s%s as %s", what, end.Prefix.adjustment(), A(end.Prefix.Number.Name))
		if end.Prefix.Absent != nil {
			words += fmt.Sprintf(" (%v for nil)", end.Prefix.Absent)
		}
	case end.Pad != nil:
		words += fmt.Sprintf(", padded to %s", Amount(exactly(end.N), "byte"))
	case end.By == BySize:
		words += ", " + Amount(exactly(end.N), "byte")
	case end.By == ByUntil:
		words += ", until " + ShowBytes(end.Until)
	}
	if v.Bounds != anySize && v.Bounds != (Span{}) {
		words += ", " + Amount(v.Bounds, unit)
	}
	return words
}

func (n *Number) describe() string {
	words := n.Name
	if n.Encoding == BCD {
		words = fmt.Sprintf("%d BCD digits", n.Bits/4)
	}
	if !n.Bool && (n.Min.Cmp(n.Low) != 0 || n.Max.Cmp(n.High) != 0) {
		words += ", " + Between(n.Min, n.Max)
	}
	return words
}

// A returns a name with its indefinite article.
func A(name string) string {
	if strings.ContainsAny(name[:1], "AEIOaeio") || len(name) > 2 && name[0] == 'U' && name[2] != 'e' && name[2] != 'i' {
		return "an " + name
	}
	return "a " + name
}
