package described

import (
	"fmt"
	"strings"
)

// Names that could clash with Go's, or with those in generated code.
var (
	fieldNames = strings.Fields(`type func range map go select var if for default case len cap min max int byte uint8 uint16 int64
		error nil true append copy make new any m s b p c v h i n at err bad end start body bits size count sum want tail from item mark ok
		width shared lists bytes binary math slices utf8 wire wiregen fmt own crc32 adler32 delimiter read write decode measure magic
		client_id body_end item_size size_at n2 end2 limit in dst data`)
	typeNames = strings.Fields(`Item Error Message Byte Uint8 Bool Release Reader List Lists Header Type Time Stream Int M`)
)

// A place says what a type may be like.
type place struct {
	depth  int
	lead   int  // the bits of its first byte that are taken
	greedy bool // it may run to the end of a size
	closed bool // a size is around it
	solid  bool // it needs a byte
}

type maker struct {
	dice
	*Description
	records []*record // that are complete
	names   map[string]bool
	budget  int // fields, after which types are simple
}

// New returns the description that a seed stands for.
func New(seed uint64) *Description {
	m := &maker{dice: newDice(seed, 1), Description: &Description{Seed: seed, Features: map[string]bool{}}, names: map[string]bool{}}
	m.little = m.oneIn(2)
	m.framing = []string{"sized", "resync", "datagram", "sized", ""}[seed%5]
	m.maxFrame = pick(m.dice, 0, 4<<10, 16<<10)
	if m.framing == "" {
		m.delimiter = m.newDelimiter()
	}
	for range pick(m.dice, 1, 1, 2) {
		request := m.root()
		reply := request
		if !m.oneIn(3) {
			reply = m.root()
		}
		m.phases = append(m.phases, [2]*record{request, reply})
	}
	m.YAML = m.yaml()
	return m.Description
}

func (m *maker) newDelimiter() delimiter {
	d := delimiter{start: pick(m.dice, nil, []byte{0x7e}, []byte{0xc0}), end: 0x7e}
	if !m.oneIn(4) {
		d.escapes = map[byte][]byte{0x7e: {0x7d, 2}, 0x7d: {0x7d, pick[byte](m.dice, 1, 0x7d)}, 0xc0: {0x7d, 0}}
	}
	return d
}

func (m *maker) typeName() string {
	name := pick(m.dice, typeNames...)
	if m.names[name] {
		name = fmt.Sprint("T", len(m.names))
	}
	m.names[name] = true
	return name
}

func (m *maker) root() *record {
	m.budget = m.from(4, 28)
	whole := m.framing == "datagram" || m.framing == ""
	b := m.builder(place{greedy: whole, closed: whole, solid: true})
	if m.framing == "resync" {
		switch m.IntN(4) {
		case 0:
			b.add(&field{role: constant, value: &value{kind: "bytes"}, constBytes: m.bytes(m.from(1, 3))})
		case 1:
			b.region(b.place, b.data(m.plain(16)))
		case 2:
			b.add(&field{value: b.union(b.data(m.plain(8)), b.place.inner(), true)})
		default:
			b.constant(m.plain(pick(m.dice, 8, 16, 24)))
		}
	}
	return b.finish()
}

func (p place) inner() place { return place{depth: p.depth + 1, closed: p.closed} }

func (m *maker) plain(bits int) *number { return &number{kind: "u", bits: bits} }

func (m *maker) wholeInteger() *number {
	return &number{kind: pick(m.dice, "u", "u", "i"), bits: 8 * pick(m.dice, 1, 1, 2, m.from(1, 8)), order: pick(m.dice, "", "", "le", "be")}
}

func (m *maker) number() *number {
	switch m.IntN(12) {
	case 0:
		return &number{kind: "bool", bits: 8}
	case 1:
		return &number{kind: "f", bits: pick(m.dice, 32, 64), order: pick(m.dice, "", "le", "be")}
	case 2, 3:
		return m.restrict(&number{kind: pick(m.dice, "varint", "svarint"), bits: 64})
	case 4:
		return m.restrict(&number{kind: "bcd", bits: 8 * m.from(1, 10)})
	}
	return m.restrict(m.wholeInteger())
}

// restrict may give an integer bounds, a name and values.
func (m *maker) restrict(n *number) *number {
	if m.oneIn(4) {
		n.max = m.within(n.bounds())
	}
	if m.oneIn(6) {
		n.min = m.within(n.bounds())
	}
	if m.oneIn(5) {
		n.enum = m.typeName()
		for range m.IntN(5) {
			n.values = append(n.values, m.within(n.bounds()))
		}
		n.strict = n.values != nil && m.oneIn(2)
	}
	return n
}

// length makes n a size or a count.
func (m *maker) length(n *number) *length {
	if _, high := n.capacity(); m.oneIn(4) && high.Cmp(integer(100)) > 0 {
		if n.max = integer(pick(m.dice, 100, 127, 128, 300, 20000)); n.max.Cmp(high) > 0 {
			n.max = high
		}
	}
	return &length{number: n, adjust: pick(m.dice, 0, 0, 0, 0, -1, -4, 1)}
}

func (m *maker) prefix(mayBeAbsent bool) *length {
	l := m.length(pick(m.dice, m.wholeInteger(), m.wholeInteger(), &number{kind: "varint", bits: 64}))
	if l.max != nil {
		l.enum = m.typeName()
	}
	if mayBeAbsent && m.oneIn(3) {
		if _, l.absent = l.bounds(); l.kind == "i" {
			l.absent = integer(-1)
		}
	}
	return l
}

func (m *maker) bound(v *value) *value {
	if m.maxFrame == 0 || m.oneIn(3) {
		v.max = pick(m.dice, 3, 8, 16, 200)
		if v.kind == "list" {
			v.max = min(v.max, 16)
		}
		if v.flags() && !v.counted {
			v.max = 16
		}
	}
	v.min = pick(m.dice, 0, 0, 0, 1, 2)
	return v
}

func (m *maker) terminator() []byte {
	return pick(m.dice, []byte{0}, []byte{0xff}, []byte("\r\n"), []byte("aab"), []byte{0, 0})
}

// value returns a type, which has no end of its own if p is greedy.
func (m *maker) value(p place) *value {
	kinds := 10
	if p.depth > 3 || m.budget <= 0 {
		kinds = 5
	}
	switch kind := m.IntN(kinds); {
	case kind < 2 && !p.greedy:
		return &value{kind: "number", number: m.number()}
	case kind < 4:
		return m.bytesValue(p)
	case kind < 5:
		return m.ownValue(p)
	case kind < 8:
		return m.list(p, false)
	case m.oneIn(8) && !p.greedy:
		b := m.builder(p)
		b.data(m.plain(16))
		b.bitFields(8)
		return &value{kind: "struct", record: b.record, size: 3}
	}
	v := &value{kind: "struct"}
	if !p.greedy && m.oneIn(3) {
		v.prefix, p = m.prefix(false), place{depth: p.depth, greedy: true, closed: true}
		v.min, v.max = pick(m.dice, 0, 0, 0, 1), pick(m.dice, 0, 0, 100)
	}
	v.record = m.record(p)
	return v
}

func (m *maker) bytesValue(p place) *value {
	v := &value{kind: pick(m.dice, "bytes", "bytes", "text", "string")}
	switch end := m.IntN(6); {
	case p.greedy:
	case end == 0:
		v.size = m.from(1, 6)
		return v
	case end == 1:
		v.size, v.pad = m.from(3, 9), []byte{pick[byte](m.dice, 0, ' ', 0xff)}
	case end == 2:
		v.until = m.terminator()
	default:
		v.prefix = m.prefix(v.kind != "string")
	}
	return m.bound(v)
}

func (m *maker) ownValue(p place) *value {
	switch {
	case p.greedy:
		return m.bound(&value{kind: "blob"})
	case p.closed && m.oneIn(2):
		return m.bound(&value{kind: "name"})
	case m.oneIn(3):
		return &value{kind: "blob", size: m.from(1, 4)}
	}
	return m.bound(&value{kind: "blob", prefix: m.prefix(false)})
}

// list returns one, which is counted if an earlier field does that.
func (m *maker) list(p place, counted bool) *value {
	m.budget--
	v := &value{kind: "list", counted: counted}
	flags := m.oneIn(6)
	switch end := m.IntN(7); {
	case p.greedy || counted:
	case end == 0:
		v.count, v.counted = m.from(2, 3), true
	case end == 1 && !flags:
		v.until = []byte{pick[byte](m.dice, 0, 0xff, ';')}
	case end == 1:
		v.size = m.from(1, 2)
	case end == 2 && m.oneIn(2):
		v.item, v.until = numeric(m.restrict(m.plain(24))), m.terminator()
		return m.bound(v)
	case end == 2:
		v.item, v.size = &value{kind: "number", number: m.restrict(m.plain(16))}, 2*m.from(1, 3)
		return v
	default:
		v.prefix, v.counted = m.prefix(true), m.oneIn(2)
	}
	if flags {
		v.item, v.order = &value{kind: "number", number: &number{kind: "flag", bits: 1}}, pick(m.dice, "", "big_endian", "little_endian")
	} else {
		v.item = m.value(place{depth: p.depth + 1, closed: p.closed || v.sized(), solid: true})
	}
	return m.bound(v)
}

// record returns a struct for a place, which may be one that is used elsewhere.
func (m *maker) record(p place) *record {
	if len(m.records) > 0 && m.oneIn(4) {
		r := pick(m.dice, m.records...)
		if q := r.place; q.lead == p.lead && q.depth > p.depth && (p.greedy || !q.greedy) && (p.closed || !q.closed) && (q.solid || !p.solid) {
			if m.oneIn(2) {
				return &record{name: m.typeName(), fields: r.fields, place: q}
			}
			return r
		}
	}
	p.depth++
	return m.builder(p).finish()
}
