package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/spec"
)

func protocolText(p *generate.Protocol) string {
	var out page
	out.printf("protocol %s, in package %s\n  %s\n\n", p.Plan.Name, p.ImportPath, strings.Join(protocolFacts(p), ", "))
	rows := [][]string{{"CODEC", "REQUEST", "REPLY"}}
	for _, phase := range p.Spec.Phases {
		rows = append(rows, []string{p.Spec.Codec(phase), phase.Request.Value, phase.Reply.Value})
	}
	out.table(rows)

	for _, s := range p.Plan.Structs {
		out.printf("\n%s\n", title(s))
		rows = [][]string{{"OFFSET", "SIZE", "FIELD", "HOLDS"}}
		for _, r := range layout(s) {
			rows = append(rows, []string{r.offset, r.size, r.Name, r.holds})
			for _, c := range casesOf(r.Field) {
				rows = append(rows, []string{"", "", "", "  " + c.Describe(r.Tag.Number) + ": " + caseType(c)})
			}
		}
		if len(s.Fields) > 0 {
			out.table(rows)
		}
	}
	for _, e := range p.Plan.Enums {
		if len(e.Values) > 0 {
			out.printf("\n%s\n", enumTitle(e))
			rows = nil
			for _, v := range e.Values {
				rows = append(rows, []string{e.Number.Literal(v.Value), v.Name})
			}
			out.table(rows)
		}
	}
	return out.String()
}

func protocolFacts(p *generate.Protocol) []string {
	facts := []string{strings.ReplaceAll(string(p.Spec.Order), "_", "-")}
	switch d := p.Plan.Delimiter; p.Plan.Framing {
	case spec.FramingSized:
		facts = append(facts, "a message ends with its fields")
	case spec.FramingResync:
		facts = append(facts, "a message is found again after garbage")
	case spec.FramingDatagram:
		facts = append(facts, "a message is a datagram")
	case spec.FramingDelimited:
		where := fmt.Sprintf("ends at %#02x", d.End)
		if d.HasStart {
			where = fmt.Sprintf("is between %#02x and %#02x", d.Start, d.End)
		}
		facts = append(facts, "a message "+where)
		for i, escaped := range d.Escaped {
			facts = append(facts, fmt.Sprintf("%#02x %#02x stands for %#02x", d.Escape, d.Codes[i], escaped))
		}
	}
	return append(facts, fmt.Sprintf("at most %d bytes are read for one", p.Plan.MaxFrame))
}

func title(s *protoplan.Struct) string {
	words := s.Name + ", " + protoplan.Amount(s.Size, "byte")
	if s.Lead > 0 {
		words += fmt.Sprintf(", from bit %d of the first", s.Lead)
	}
	return words
}

func enumTitle(e *protoplan.Enum) string {
	if e.Strict {
		return e.Name + ", " + e.Number.Name + ", with only these values"
	}
	return e.Name + ", " + e.Number.Name
}

// A row is a field, and its place in its struct. An offset such as 2.4 is 4 bits into
// byte 2. There is none after a field whose size varies.
type row struct {
	*protoplan.Field
	offset, size, holds string
}

func layout(s *protoplan.Struct) (rows []row) {
	bit, fixed := int64(s.Lead), true
	for _, f := range s.Fields {
		r := row{Field: f, size: sizeOf(f.Bytes), holds: text(f.Describe(s))}
		if f.Number != nil && f.Number.Enum != nil {
			r.holds = f.Number.Enum.Name + ": " + r.holds
		}
		inBits := f.Word != nil && (f.Number.Bits%8 != 0 || bit%8 != 0)
		if fixed {
			r.offset = strconv.FormatInt(bit/8, 10)
		}
		if fixed && (inBits || bit%8 != 0) {
			r.offset += fmt.Sprint(".", bit%8)
		}
		switch {
		case inBits:
			width := int64(f.Number.Bits)
			r.size, bit = protoplan.Amount(protoplan.Span{Min: width, Max: width}, "bit"), bit+width
		case f.Word != nil:
			r.size, bit = strconv.Itoa(f.Number.Bits/8), bit+int64(f.Number.Bits)
		default: // which counts a byte that it shares with the fields before it
			bit, fixed = 8*(bit/8+f.Bytes.Min), fixed && f.Bytes.Fixed()
		}
		rows = append(rows, r)
	}
	return rows
}

func sizeOf(s protoplan.Span) string {
	switch {
	case s.Fixed():
		return fmt.Sprint(s.Min)
	case s.Max >= protoplan.Unbounded:
		return fmt.Sprint(s.Min, " or more")
	}
	return fmt.Sprint(s.Min, " to ", s.Max)
}

func casesOf(f *protoplan.Field) []*protoplan.Case {
	if f.Union == nil {
		return nil
	}
	return f.Union.Cases
}

func caseType(c *protoplan.Case) string {
	if c.Struct == nil {
		return "bytes"
	}
	return c.Struct.Name
}

// protocol draws a box for each struct, and an arrow to those that it holds.
func (c *chart) protocol(id string, p *generate.Protocol) {
	node := func(s *protoplan.Struct) string { return fmt.Sprint(id, "t", slices.Index(p.Plan.Structs, s)) }
	arrow := func(from string, to *protoplan.Struct, words string) {
		if to != nil {
			c.printf("    %s -.->|%s| %s\n", from, label(words), node(to))
		}
	}
	c.printf("  subgraph %sbox[%s]\n", id, label("protocol "+p.Plan.Name))
	c.printf("    %s([%s])\n", id, label(protocolFacts(p)...))
	for _, phase := range p.Plan.Phases {
		arrow(id, phase.Request, strings.TrimSpace(phase.Name+" request"))
		arrow(id, phase.Reply, strings.TrimSpace(phase.Name+" reply"))
	}
	for _, s := range p.Plan.Structs {
		lines := []string{title(s)}
		for _, r := range layout(s) {
			line := r.Name + ": " + r.holds
			if r.offset != "" {
				line = "[" + r.offset + "] " + line
			}
			lines = append(lines, line)
		}
		c.printf("    %s[%s]\n", node(s), label(lines...))
		for _, f := range s.Fields {
			arrow(node(s), f.Element().Struct, f.Name)
			for _, each := range casesOf(f) {
				arrow(node(s), each.Struct, f.Tag.Name+" is "+each.Describe(f.Tag.Number))
			}
		}
	}
	c.printf("  end\n")
}
