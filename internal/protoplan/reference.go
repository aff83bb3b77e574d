package protoplan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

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
