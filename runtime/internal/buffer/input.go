package buffer

import "math/bits"

// smallInput is not worth moving leftovers out of.
const smallInput = 4 << 10

// An Input is bytes that no codec has taken, in one piece. Nil is empty.
type Input struct {
	b    []byte
	head int
}

// Len returns the number of bytes.
func (in *Input) Len() int {
	if in == nil {
		return 0
	}
	return len(in.b) - in.head
}

// Memory returns what they occupy.
func (in *Input) Memory() int {
	if in == nil {
		return 0
	}
	return cap(in.b)
}

// Bytes returns the content of an Input that is not nil.
func (in *Input) Bytes() []byte { return in.b[in.head:] }

// Advance drops the first n bytes.
func (in *Input) Advance(n int) { in.head += n }

// Append returns in, or its replacement, with data at the end. It does not expect the
// content to grow much past limit.
func (p *Pool) Append(in *Input, data []byte, limit int) *Input {
	switch {
	case len(data) == 0:
		return in
	case in != nil && len(in.b)+len(data) <= cap(in.b):
	case in != nil && in.head >= max(in.Len(), len(data)): // so that the moves stay linear in all
		in.b, in.head = in.b[:copy(in.b, in.Bytes())], 0
	default:
		in = p.resize(in, in.Len()+len(data), limit)
	}
	in.b = append(in.b, data...)
	return in
}

// Trim returns in, or its replacement, without the memory that it no longer needs.
func (p *Pool) Trim(in *Input) *Input {
	switch {
	case in.Len() == 0:
		p.FreeInput(in)
		return nil
	case cap(in.b) > smallInput && in.Len() < cap(in.b)/8:
		return p.resize(in, in.Len(), cap(in.b))
	}
	return in
}

// resize moves the content to at least size bytes. Sizes grow in proportion, so a
// frame that arrives in small pieces is copied only a few times over.
func (p *Pool) resize(old *Input, size, limit int) (in *Input) {
	switch class := max(bits.Len(uint(size+size/8)), minClass); {
	case class > maxClass:
		in = &Input{b: make([]byte, 0, min(1<<class, max(size, limit, 1<<maxClass)/8*9))}
	case len(p.inputs[class-minClass]) == 0:
		in = &Input{b: make([]byte, 0, 1<<class)}
	default:
		in = pop(&p.inputs[class-minClass])
		p.spare.input -= cap(in.b)
	}
	if old != nil {
		in.b = append(in.b, old.Bytes()...)
		p.FreeInput(old)
	}
	return in
}

// FreeInput takes in back.
func (p *Pool) FreeInput(in *Input) {
	if in == nil || cap(in.b) > 1<<maxClass {
		return
	}
	spares := &p.inputs[bits.Len(uint(cap(in.b)))-1-minClass]
	if len(*spares) == 0 {
		p.evict(cap(in.b))
	}
	if p.spare.input+cap(in.b) <= maxSpare {
		in.b, in.head = in.b[:0], 0
		*spares = append(*spares, in)
		p.spare.input += cap(in.b)
	}
}

// evict makes room among the spare inputs, so that the sizes of a burst that is
// over cannot keep out those in use now.
func (p *Pool) evict(size int) {
	for i := len(p.inputs) - 1; p.spare.input+size > maxSpare; i-- {
		for len(p.inputs[i]) > 0 && p.spare.input+size > maxSpare {
			p.spare.input -= cap(pop(&p.inputs[i]).b)
		}
	}
}
