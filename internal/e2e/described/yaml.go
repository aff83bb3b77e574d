package described

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

const ownPackage = "github.com/loopgen/loopgen/internal/e2e/described/own"

// A printer writes a description as a spec, and notes its features.
type printer struct {
	*maker
	types    []string
	declared map[string]bool
	original map[*field]string // the struct that has this as its first field
}

func (m *maker) yaml() string {
	p := &printer{maker: m, declared: map[string]bool{}, original: map[*field]string{}}
	keys := []string{fmt.Sprint("name: p", m.Seed), "framing: " + p.framingKey()}
	if p.note("little_endian", m.little) {
		keys = append(keys, "order: little_endian")
	}
	if !p.note("implied max_frame", m.maxFrame == 0) {
		keys = append(keys, fmt.Sprint("max_frame: ", m.maxFrame))
	}
	keys = append(keys, "request: "+p.record(m.phases[0][0]), "reply: "+p.record(m.phases[0][1]))
	if p.note("phases", len(m.phases) > 1) {
		keys = append(keys, fmt.Sprintf("phases: {startup: {request: %s, reply: %s}}", p.record(m.phases[1][0]), p.record(m.phases[1][1])))
	}
	return "version: 1\nname: random\nprotocols:\n  - " + strings.Join(keys, "\n    ") + "\n    types:\n      " + strings.Join(p.types, "\n      ") + "\n"
}

func (p *printer) note(feature string, used bool) bool {
	p.Features[feature] = p.Features[feature] || used
	return used
}

func mapping(keys []string) string { return "{" + strings.Join(keys, ", ") + "}" }

func (p *printer) framingKey() string {
	if p.note(cmp.Or(p.framing, "delimiters"), true); p.framing != "" {
		return p.framing
	}
	d := p.delimiter
	keys := []string{fmt.Sprint("end: ", d.end)}
	if d.start != nil {
		keys = append(keys, fmt.Sprint("start: ", d.start[0]))
	}
	var escapes []string
	for _, plain := range slices.Sorted(maps.Keys(d.escapes)) {
		escapes = append(escapes, fmt.Sprintf("%d: %s", plain, bytesLiteral(d.escapes[plain])))
	}
	if p.note("escapes", escapes != nil) {
		keys = append(keys, "escapes: "+mapping(escapes))
	}
	return mapping(keys)
}

func bytesLiteral(b []byte) string {
	if !slices.ContainsFunc(b, func(c byte) bool { return (c < 'a' || c > 'z') && c != '\r' && c != '\n' }) {
		return strconv.Quote(string(b))
	}
	return strings.ReplaceAll(fmt.Sprintf("%d", b), " ", ", ")
}

func (p *printer) declare(name string, definition func() string) string {
	if !p.declared[name] {
		p.declared[name] = true
		text := definition()
		p.types = append(p.types, name+":"+text)
	}
	return name
}

func (p *printer) record(r *record) string {
	return p.declare(r.name, func() string {
		if p.note("empty struct", len(r.fields) == 0) {
			return " []"
		}
		if original := p.original[r.fields[0]]; original != "" {
			return " " + original
		}
		p.original[r.fields[0]] = r.name
		var text string
		for _, f := range r.fields {
			name := f.name
			if f.role == padding || f.role != data && !f.named && p.oneIn(2) {
				name = "_"
			}
			text += fmt.Sprintf("\n        - %q: %s", name, mapping(p.field(r, f)))
		}
		return text
	})
}

func (p *printer) literal(n *number, v *big.Int) string {
	switch i := n.index(v); {
	case n.boolean():
		return strconv.FormatBool(v.Sign() != 0)
	case i >= 0 && p.oneIn(2):
		return fmt.Sprint("V", i)
	case v.Sign() >= 0 && p.oneIn(3):
		return fmt.Sprintf("%#x", v)
	}
	return v.String()
}

func (p *printer) field(r *record, f *field) []string {
	keys := p.value(f.value)
	over := "rest"
	if f.over {
		if over = r.fields[f.first].name; f.end > f.first+1 {
			over += ".." + r.fields[f.end-1].name
		}
	}
	p.note("padding", f.role == padding)
	p.note("padding to the end", f.role == padding && f.kind == "bytes" && f.size == 0)
	p.note("struct inside a byte", f.bit > 0 && f.kind == "struct")
	p.note("union inside a byte", f.bit > 0 && f.kind == "union")
	p.note("shared tag", len(f.unions) > 1)
	p.note("size inside a size", f.role == sizeOf && r.inSize(f.first-1))
	p.note("checksum inside a size", f.role == checksum && r.inSize(slices.Index(r.fields, f)))
	p.note("checksum before its range", f.role == checksum && slices.Index(r.fields, f) < f.first)
	p.note("checksum over another", f.role == checksum && slices.ContainsFunc(r.fields[f.first:f.end], func(f *field) bool { return f.role == checksum }))
	switch {
	case p.note("constant bytes", f.constBytes != nil):
		keys = append(keys, "const: "+bytesLiteral(f.constBytes))
	case p.note("constant number", f.role == constant):
		keys = append(keys, "const: "+p.literal(f.number, f.constNumber))
	case p.note("size_of", f.role == sizeOf):
		p.note("varint size", f.widths[0].varint())
		keys = append(append(keys, "size_of: "+over), p.length(f.widths[0].length)...)
	case p.note("count_of", f.role == countOf):
		keys = append(append(keys, "count_of: "+over), p.length(f.widths[0].length)...)
	case f.role == checksum:
		if keys = append(keys, "checksum: "+f.sum); f.over {
			keys = append(keys, "over: "+over)
		}
	}
	if p.note("widths", f.kind == "widths") {
		var cases []string
		for _, w := range f.widths {
			cases = append(cases, fmt.Sprintf("%s: %s%d%s", p.literal(f.tag.number, w.tag), w.kind, w.bits, w.order))
		}
		if most := f.widths[0].max; most != nil {
			keys = append(keys, fmt.Sprint("max: ", most))
		}
		keys = append(keys, fmt.Sprintf("switch: %q", f.tag.name), "cases: "+mapping(cases))
	}
	if c := f.when; c != nil {
		text := c.on.name
		if p.note("if "+c.op, true); c.op != "" {
			text += " " + c.op + " " + p.literal(c.on.number, c.operand)
		}
		if p.note("if not", c.not) {
			text = "not " + text
		}
		keys = append(keys, "if: "+strconv.Quote(text))
	}
	return keys
}

func (p *printer) length(l *length) (keys []string) {
	if p.note("adjust", l.adjust != 0) {
		keys = append(keys, fmt.Sprint("adjust: ", l.adjust))
	}
	if p.note("absent", l.absent != nil) {
		keys = append(keys, fmt.Sprint("absent: ", l.absent))
	}
	return keys
}

// number returns the name of n's type, and its other keys.
func (p *printer) number(n *number) (name string, keys []string) {
	p.note(n.kind, true)
	p.note("signed bits", n.kind == "i" && n.bits%8 != 0)
	if name = n.kind; len(name) == 1 {
		name = fmt.Sprint(n.kind, n.bits, n.order)
	}
	if n.kind == "bcd" {
		keys = append(keys, fmt.Sprint("size: ", n.bits/8))
	}
	if n.min != nil {
		keys = append(keys, fmt.Sprint("min: ", n.min))
	}
	if n.max != nil {
		keys = append(keys, fmt.Sprint("max: ", n.max))
	}
	if n.enum == "" {
		return name, keys
	}
	var values []string
	for i, v := range n.values {
		values = append(values, fmt.Sprintf("V%d: %v", i, v))
	}
	if p.note("values", values != nil) {
		keys = append(keys, "values: "+mapping(values))
	}
	if p.note("strict", n.strict) {
		keys = append(keys, "strict: true")
	}
	return p.declare(n.enum, func() string { return " " + mapping(append(keys, "type: "+name)) }), nil
}

func (p *printer) value(v *value) (keys []string) {
	p.note(v.kind, true)
	key := func(wanted bool, name string, value any) {
		if p.note(name, wanted) {
			keys = append(keys, fmt.Sprint(name, ": ", value))
		}
	}
	switch v.kind {
	case "widths":
	case "number":
		name, more := p.number(v.number)
		return append([]string{"type: " + name}, more...)
	case "list":
		p.note("flags", v.flags())
		p.note("list of lists", v.item.kind == "list")
		p.note("list with until", v.until != nil)
		key(true, "list", mapping(p.value(v.item)))
	case "struct":
		key(true, "type", p.record(v.record))
	case "union":
		keys = p.union(v)
	case "blob":
		key(true, "type", ownPackage+".Blob")
	case "name":
		keys = []string{"type: " + ownPackage + ".Name", "size: self"}
	default:
		key(true, "type", v.kind)
	}
	key(v.min > 0, "min", v.min)
	key(v.max > 0, "max", v.max)
	key(v.size > 0, "size", v.size)
	key(v.count > 0, "count", v.count)
	key(v.order != "", "order", v.order)
	key(v.until != nil, "until", bytesLiteral(v.until))
	if v.pad != nil {
		key(true, "pad", v.pad[0])
	}
	if v.prefix != nil {
		name, _ := p.number(v.prefix.number)
		p.note("varint prefix", v.prefix.varint())
		key(v.counted, "count", name)
		key(!v.counted, "size", name)
		keys = append(keys, p.length(v.prefix)...)
	}
	if p.note("named type", (v.kind == "list" || v.kind == "text") && p.oneIn(6)) {
		return []string{"type: " + p.declare(p.typeName(), func() string { return " " + mapping(keys) })}
	}
	return keys
}

func (p *printer) union(v *value) []string {
	keys := []string{fmt.Sprintf("switch: %q", v.tag.name)}
	var cases []string
	for _, a := range v.cases {
		name := "bytes"
		if !p.note("default of bytes", a.record == nil) {
			name = p.record(a.record)
		}
		for _, r := range a.ranges {
			key := p.literal(v.tag.number, r[0])
			if p.note("range", r[0].Cmp(r[1]) != 0) {
				key += ".." + p.literal(v.tag.number, r[1])
			}
			cases = append(cases, key+": "+name)
		}
		if p.note("default", a.isDefault) {
			keys = append(keys, "default: "+name)
		}
	}
	return append(keys, "cases: "+mapping(cases))
}
