package described

import "slices"

// lengthField adds a size or a count, whose range is yet to be set.
func (b *builder) lengthField(r role) *field {
	n := b.wholeInteger()
	switch kind := b.IntN(6); {
	case kind == 2 || b.bit > 0:
		b.bitFields(b.IntN(6))
		n = &number{kind: pick(b.dice, "u", "u", "i"), bits: b.from(7, 20)}
	case kind < 2:
		n = &number{kind: "varint", bits: 64}
	case kind == 3 && b.oneIn(2):
		n = &number{kind: "bcd", bits: 8 * b.from(1, 3)}
	}
	f := b.add(&field{role: r, value: numeric(n), widths: []width{{nil, b.length(n)}}})
	if b.oneIn(8) {
		n.min = integer(2)
	}
	if b.oneIn(8) {
		n.enum = b.typeName()
	}
	b.bitFields(-b.bit & 7)
	return f
}

// region adds a size and its fields. If tag is not nil, it selects the size's width.
func (b *builder) region(p place, tag *field) {
	var sizes []*field
	if tag == nil {
		sizes = append(sizes, b.lengthField(sizeOf))
	} else {
		tag.sizes = b.add(&field{role: sizeOf, value: &value{kind: "widths", tag: tag}})
		adjust, most := pick(b.dice, 0, 0, -2), pick(b.dice, nil, nil, integer(100))
		for i, v := range b.distinct(tag.number, 3) {
			n := pick(b.dice, b.plain(8*(i+1)), b.wholeInteger())
			n.max = most
			tag.sizes.widths = append(tag.sizes.widths, width{v, &length{number: n, adjust: adjust}})
		}
		sizes = append(sizes, tag.sizes)
	}
	if b.oneIn(4) {
		sizes = append(sizes, b.lengthField(sizeOf))
	}
	if b.oneIn(4) {
		b.step(place{depth: p.depth + 1, closed: p.closed})
	}
	b.Shuffle(len(sizes), func(i, j int) { sizes[i], sizes[j] = sizes[j], sizes[i] })
	b.measured(place{depth: p.depth + b.IntN(2), greedy: true, closed: true}, sizes)
}

// measured adds the ranges of some sizes, one after another or one inside another.
func (b *builder) measured(p place, sizes []*field) {
	size, visible := sizes[0], len(b.visible)
	size.first, sizes = len(b.fields), sizes[1:]
	if len(sizes) > 0 && b.oneIn(2) {
		if b.oneIn(2) {
			b.fixed()
		}
		b.measured(p, sizes)
		sizes = nil
	}
	b.countedLists(place{depth: p.depth, closed: true})
	for b.sequence(p, b.IntN(3)); len(b.fields) == size.first; {
		b.fixed()
	}
	size.end, b.visible = len(b.fields), b.visible[:visible]
	if len(sizes) > 0 {
		b.measured(p, sizes)
	}
}

// coverWithSums gives each checksum a range, which has only checksums that got theirs before.
func (b *builder) coverWithSums() {
	onByte := func(i int) bool { return i == len(b.fields) || b.fields[i].bit == 0 }
	for _, i := range b.Perm(len(b.fields)) {
		f := b.fields[i]
		for try := 0; f.role == checksum && f.end == 0; try++ {
			first, end := b.IntN(len(b.fields)), b.from(1, len(b.fields))
			if try == 0 && b.oneIn(2) {
				first, end = 0, i
			}
			if try == 50 {
				f.role = data
			} else if first < end && onByte(first) && onByte(end) && !slices.ContainsFunc(b.fields[first:end], func(f *field) bool { return f.role == checksum && f.end == 0 }) {
				f.first, f.end = first, end
			}
		}
	}
	for i, f := range b.fields {
		if f.end == 0 || f.role == checksum && f.first == 0 && f.end == i && b.oneIn(2) || f.role == sizeOf && f.first == i+1 && f.end == len(b.fields) {
			continue
		}
		f.over = true
		for _, edge := range []*field{b.fields[f.first], b.fields[f.end-1]} {
			if edge.named = true; edge.role == padding {
				edge.role = data
			}
		}
	}
}
