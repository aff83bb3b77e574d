package loop

import "math/bits"

const (
	readSize = 64 << 10 // the most that one connection reads in a turn

	minBuffer   = 1 << minClass
	minClass    = 8
	maxClass    = 18      // larger buffers are left to the collector
	smallInput  = 4 << 10 // not worth moving leftovers out of
	spareBudget = 2 << 20 // the bytes that a loop keeps for input, and again for output
)

// A buffer is a queue of bytes. It has memory only while it has content.
type buffer struct {
	b    []byte
	head int
}

func (b *buffer) len() int      { return len(b.b) - b.head }
func (b *buffer) bytes() []byte { return b.b[b.head:] }

// compact moves the content to the front once that costs less than consuming
// what was before it did, which keeps the total linear.
func (b *buffer) compact() {
	if b.head >= b.len() {
		b.b, b.head = b.b[:copy(b.b, b.bytes())], 0
	}
}

// buffers is the memory that a loop's connections share.
type buffers struct {
	block   []byte // every connection reads into this
	sealed  []byte // or, with TLS, into this, and decrypts into that
	inputs  [maxClass - minClass + 1]spares
	outputs spares // of any size: they grow to fit the traffic
	kept    struct{ input, output int }
}

type spares [][]byte

func (s *spares) take(kept *int) []byte {
	last := len(*s) - 1
	if last < 0 {
		return nil
	}
	b := (*s)[last]
	(*s)[last], *s = nil, (*s)[:last]
	*kept -= cap(b)
	return b
}

func (s *spares) put(b []byte, kept *int) {
	if cap(b) >= minBuffer && cap(b) <= 1<<maxClass && *kept+cap(b) <= spareBudget {
		*s = append(*s, b[:0])
		*kept += cap(b)
	}
}

// reading returns the space for one read.
func (m *buffers) reading() []byte {
	if len(m.block) < readSize/2 {
		m.block = make([]byte, 2*readSize)
	}
	return m.block[:min(len(m.block), readSize)]
}

// ciphertext returns the space for one read that is to be decrypted.
func (m *buffers) ciphertext() []byte {
	if m.sealed == nil {
		m.sealed = make([]byte, readSize)
	}
	return m.sealed
}

// lend leaves the first n bytes of the last read to awaited work, for good.
func (m *buffers) lend(n int) { m.block = m.block[n:] }

func (m *buffers) newOutput() []byte {
	if b := m.outputs.take(&m.kept.output); b != nil {
		return b
	}
	return make([]byte, 0, minBuffer)
}

func (m *buffers) freeOutput(out *buffer) {
	m.outputs.put(out.b, &m.kept.output)
	*out = buffer{}
}

// keep appends data to a connection's leftovers.
func (m *buffers) keep(in *buffer, data []byte) {
	if len(in.b)+len(data) > cap(in.b) {
		in.compact()
	}
	if need := len(in.b) + len(data); need > cap(in.b) {
		m.resize(in, need)
	}
	in.b = append(in.b, data...)
}

// trim gives back the memory that the leftovers no longer need.
func (m *buffers) trim(in *buffer) {
	switch {
	case in.b == nil:
	case in.len() == 0:
		m.freeInput(in)
	case cap(in.b) > smallInput && in.len() < cap(in.b)/8:
		m.resize(in, in.len())
	}
}

// resize moves the leftovers to a buffer of at least size bytes. Sizes are
// powers of two, so a frame that arrives in small pieces is copied twice at most.
func (m *buffers) resize(in *buffer, size int) {
	var b []byte
	class := max(bits.Len(uint(size-1)), minClass)
	if class <= maxClass {
		b = m.inputs[class-minClass].take(&m.kept.input)
	}
	if b == nil {
		b = make([]byte, 0, max(size, 1<<min(class, 30)))
	}
	b = append(b, in.bytes()...)
	m.freeInput(in)
	in.b = b
}

func (m *buffers) freeInput(in *buffer) {
	if class := bits.Len(uint(cap(in.b))) - 1; class >= minClass && class <= maxClass {
		spare := &m.inputs[class-minClass]
		if len(*spare) == 0 {
			m.evict(cap(in.b))
		}
		spare.put(in.b, &m.kept.input)
	}
	*in = buffer{}
}

// evict makes room among the spare inputs, so that the sizes of a burst that is
// over cannot keep out those in use now.
func (m *buffers) evict(size int) {
	for i := len(m.inputs) - 1; m.kept.input+size > spareBudget; {
		if m.inputs[i].take(&m.kept.input) == nil {
			i--
		}
	}
}

// spoil overwrites memory whose loan has ended, if the loop is under test.
func (l *reactor) spoil(b []byte) {
	if l.poison {
		for i := range b {
			b[i] = 0xDB
		}
	}
}
