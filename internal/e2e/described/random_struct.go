package described

import (
	"maps"
	"slices"
)

// A builder adds fields to a struct.
type builder struct {
	*maker
	*record
	bit     int
	counts  []*field // whose lists are yet to come
	visible []*field // the integers and flags that a field can depend on
}

func (m *maker) builder(p place) *builder {
	return &builder{maker: m, record: &record{name: m.typeName(), place: p}, bit: p.lead}
}

func (b *builder) finish() *record {
	switch first := b.IntN(8); {
	case b.bit == 0:
	case first == 0:
		b.region(b.place, nil)
	case first == 1:
		b.flaggedRegion(b.place)
	case first == 2:
		b.add(&field{value: &value{kind: "struct", record: b.maker.record(place{depth: b.place.depth, lead: b.bit, closed: b.place.closed})}})
	case first == 3 && b.place.depth < 4:
		b.insideByte(b.place.inner())
	default:
		b.bitFields(pick(b.dice, 8, 8, 16, 24) - b.bit)
	}
	b.sequence(b.place, b.from(0, max(1, 5-b.place.depth)))
	if b.framing == "resync" && b.place.depth <= 1 && !b.place.greedy && b.oneIn(2) { // a trailer
		if b.oneIn(2) {
			b.region(b.place, nil)
		} else {
			b.add(&field{value: b.bytesValue(b.place)})
		}
		for range b.IntN(3) {
			b.fixed()
		}
		b.constant(b.wholeInteger())
	}
	if !b.place.greedy && b.oneIn(12) { // a size of no fields
		f := b.add(&field{role: sizeOf, value: numeric(pick(b.dice, b.wholeInteger(), &number{kind: "varint", bits: 64}))})
		f.first, f.end, f.widths = len(b.fields), len(b.fields), []width{{nil, &length{number: f.number, adjust: pick(b.dice, 0, -4)}}}
	}
	b.coverWithSums()
	b.records = append(b.records, b.record)
	return b.record
}

func (b *builder) add(f *field) *field {
	b.budget--
	for f.name == "" || slices.ContainsFunc(b.fields, func(other *field) bool { return other.name == f.name }) {
		f.name = pick(b.dice, fieldNames...) + pick(b.dice, "", "", "", "", "", "_x")
	}
	f.bit, b.fields = b.bit, append(b.fields, f)
	if b.bit = 0; f.kind == "number" {
		b.bit = (f.bit + f.number.bits) % 8
		if f.role == data && f.number.kind != "f" {
			b.visible = append(b.visible, f)
		}
	}
	return f
}

func numeric(n *number) *value { return &value{kind: "number", number: n} }

func (b *builder) data(n *number) *field { return b.add(&field{value: numeric(n)}) }

func (b *builder) constant(n *number) {
	b.add(&field{role: constant, value: numeric(n), constNumber: b.allowed(n)})
}

// bitFields adds fields of so many bits in all.
func (b *builder) bitFields(bits int) {
	for bits > 0 {
		n := &number{kind: pick(b.dice, "u", "u", "i"), bits: pick(b.dice, 1, b.from(1, bits), b.from(1, bits), bits)}
		if n.bits == 1 {
			n.kind = pick(b.dice, "flag", "flag", "u")
		} else if n.bits == 8 && b.oneIn(4) {
			n.kind = "bool"
		}
		switch bits -= n.bits; {
		case b.oneIn(8):
			b.constant(n)
		case b.oneIn(8):
			b.add(&field{role: padding, value: numeric(n)})
		case n.boolean():
			b.data(n)
		default:
			b.data(b.restrict(n))
		}
	}
}

// sequence adds n fields or groups of them, and then perhaps one that runs to the end.
func (b *builder) sequence(p place, n int) {
	for range n {
		b.step(p)
	}
	if p.solid && !slices.ContainsFunc(b.fields, func(f *field) bool { return f.when == nil && (f.kind == "number" || f.prefix != nil || f.until != nil) }) {
		b.data(b.number())
	}
	if !p.greedy || b.oneIn(3) {
		return
	}
	rest := place{depth: p.depth, greedy: true, closed: true}
	switch b.IntN(8) {
	case 0:
		if b.maxFrame > 0 {
			b.add(&field{role: padding, value: &value{kind: "bytes"}})
		}
	case 1, 2:
		b.add(&field{value: b.union(b.tag(), rest, false)})
	case 4:
		b.insideByte(rest)
	case 3:
		when := b.condition()
		b.add(&field{value: b.value(rest), when: when})
		if opposite := *when; b.oneIn(2) {
			opposite.not = !opposite.not
			rest.greedy = b.oneIn(2)
			b.add(&field{value: b.value(rest), when: &opposite})
		}
	default:
		b.add(&field{value: b.value(rest)})
	}
	for range pick(b.dice, 0, 0, 1, 2) {
		b.fixed()
	}
}

// fixed adds fields of a fixed size.
func (b *builder) fixed() {
	switch b.IntN(10) {
	case 0:
		b.bitFields(8 * pick(b.dice, 1, 1, 2, b.from(1, 8)))
	case 1:
		b.add(&field{role: constant, value: &value{kind: "bytes"}, constBytes: b.bytes(b.from(1, 6))})
	case 2:
		b.add(&field{role: padding, value: pick(b.dice, &value{kind: "bytes", size: b.from(1, 3)}, numeric(b.wholeInteger()))})
	case 3, 4:
		name := pick(b.dice, slices.Sorted(maps.Keys(sums))...)
		n := &number{kind: "u", bits: sums[name].bits, order: pick(b.dice, "", "le", "be")}
		if b.oneIn(8) {
			n.enum = b.typeName()
		}
		b.add(&field{role: checksum, sum: name, value: numeric(n)})
	case 5:
		b.add(&field{value: &value{kind: "bytes", size: b.from(1, 3)}})
	case 6:
		b.bitFields(pick(b.dice, 0, b.IntN(16)))
		inner := b.builder(place{lead: b.bit})
		inner.bitFields(pick(b.dice, 8, 16) - b.bit)
		inner.fixed()
		inner.coverWithSums()
		b.add(&field{value: &value{kind: "struct", record: inner.record}})
	case 7:
		n := b.wholeInteger()
		size := b.add(&field{role: sizeOf, value: numeric(n), widths: []width{{nil, &length{number: n}}}, first: len(b.fields) + 1})
		visible := len(b.visible)
		b.fixed()
		size.end, b.visible = len(b.fields), b.visible[:visible]
	case 8:
		b.add(&field{value: &value{kind: "list", item: numeric(b.restrict(b.wholeInteger())), count: 2, counted: true}})
	default:
		b.data(b.restrict(b.wholeInteger()))
	}
}

func (b *builder) step(p place) {
	here := place{depth: p.depth, closed: p.closed}
	kinds := 16
	if b.budget <= 0 || p.depth > 3 {
		kinds = 9
	}
	switch b.IntN(kinds) {
	case 0, 1, 2:
		b.fixed()
	case 3:
		b.bitFields(8 * pick(b.dice, 1, 2, b.from(1, 8)))
	case 4:
		f := &field{role: constant, value: numeric(b.number())}
		if b.oneIn(3) {
			f.when = b.condition()
		}
		switch {
		case b.oneIn(4):
			f.constBytes = []byte("key")
			f.value = pick(b.dice, &value{}, &value{until: b.terminator()}, &value{prefix: b.prefix(true)}, &value{size: 5, pad: []byte{0}})
			f.kind = "bytes"
		case f.number.kind == "f":
			f.role = padding
		case b.oneIn(4):
			f.role, f.value = padding, pick(b.dice, &value{kind: "bytes", size: 2}, numeric(b.wholeInteger()))
		default:
			f.constNumber = b.allowed(f.number)
		}
		b.add(f)
	case 5, 6:
		when := b.condition()
		b.add(&field{value: b.value(here), when: when})
	case 7, 8, 9:
		b.add(&field{value: b.value(here)})
	case 10:
		b.counts = append(b.counts, b.lengthField(countOf))
		if b.oneIn(3) {
			b.region(p, nil)
		} else if b.oneIn(2) {
			b.step(p)
		}
		b.countedLists(here)
	case 11:
		f := &field{}
		if b.oneIn(4) {
			f.when = b.condition()
		}
		tag := b.tag()
		if b.oneIn(3) {
			f.value = b.union(tag, place{depth: p.depth, greedy: true, closed: true}, false)
			f.prefix, f.max = b.prefix(false), pick(b.dice, 0, 0, 100)
		} else {
			f.value = b.union(tag, here, false)
		}
		b.add(f)
	case 12:
		b.insideByte(here)
	case 13:
		if b.oneIn(2) {
			b.region(p, b.data(b.restrict(b.wholeInteger())))
		} else {
			b.flaggedRegion(p)
		}
	default:
		b.region(p, nil)
	}
}

func (b *builder) countedLists(p place) {
	for _, count := range b.counts {
		count.first, count.end = len(b.fields), len(b.fields)+1
		b.add(&field{value: b.list(p, true)})
	}
	b.counts = nil
}

// insideByte adds a struct or a union that begins inside a byte.
func (b *builder) insideByte(p place) {
	tag := b.data(b.plain((b.from(1, 7)-b.bit+7)%8 + pick(b.dice, 1, 9)))
	if p.lead = b.bit; b.oneIn(2) {
		b.add(&field{value: b.union(tag, p, false)})
	} else {
		b.add(&field{value: &value{kind: "struct", record: b.maker.record(p)}})
	}
}

// flaggedRegion adds a region whose size has its width from a flag.
func (b *builder) flaggedRegion(p place) {
	tag := b.data(&number{kind: "flag", bits: 1})
	b.bitFields(-b.bit & 7)
	b.region(p, tag)
}
