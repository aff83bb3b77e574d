package buffer

import (
	"bytes"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// SegmentSize is the length at which the tail of an Output becomes a segment.
const SegmentSize = 64 << 10

// An Output is a queue of whole messages. Encoders append to its tail, which is all
// that there is while the peer keeps up. A backlog goes into segments, which are
// never copied again and are let go as they are sent. Nil is empty.
type Output struct {
	Tail []byte
	// Room is the length up to which its owner may replace Tail without calling Commit.
	Room int

	segments []segment
	offset   int                             // what is sent of the first segment, or with none of the tail
	queued   int                             // the size of the segments
	memory   int                             // and what they occupy
	spare    []byte                          // a segment that was sent, for the next tail
	largest  struct{ size, end, memory int } // a message, and the Len that ends with it
}

type segment struct {
	bytes []byte
	file  File
	size  int
}

// A File is a part of a file that is sent without being read into memory.
type File interface {
	// Send writes once, from an offset in the part. It is a bare EAGAIN if nothing went.
	Send(k sys.Kernel, fd, offset int) (int, error)
	// Release says that the part is sent, or never will be.
	Release()
}

// NewOutput returns an empty Output.
func (p *Pool) NewOutput() *Output {
	if len(p.outputs) == 0 {
		return &Output{Tail: make([]byte, 0, 1<<minClass)}
	}
	o := pop(&p.outputs)
	p.spare.output -= cap(o.Tail)
	return o
}

// FreeOutput takes o back, with whatever is left in it.
func (p *Pool) FreeOutput(o *Output) {
	if o == nil {
		return
	}
	if o.segments != nil || o.largest.size > 0 {
		o.Clear()
	}
	if size := cap(o.Tail); size >= 1<<minClass && size <= 1<<maxClass && p.spare.output+size <= maxSpare {
		o.Tail, o.offset = o.Tail[:0], 0
		p.outputs = append(p.outputs, o)
		p.spare.output += size
	}
}

// Clear discards the content.
func (o *Output) Clear() {
	o.Advance(o.Len())
	*o = Output{Tail: o.Tail[:0]}
}

// Len returns the bytes that are still to be sent.
func (o *Output) Len() int {
	if o == nil {
		return 0
	}
	return o.queued + len(o.Tail) - o.offset
}

// Memory returns what the queue occupies, and how much of that is its largest message.
func (o *Output) Memory() (all, largest int) {
	if o == nil {
		return 0, 0
	}
	all = o.memory + cap(o.Tail) + cap(o.spare)
	return all, min(all, o.largest.memory)
}

// Largest returns the size of the largest message, and how much of it is still to be sent.
func (o *Output) Largest() (size, unsent int) {
	return o.largest.size, min(o.largest.size, o.largest.end)
}

func (o *Output) noteMessage(size, memory int) {
	if _, unsent := o.Largest(); size > unsent {
		o.largest.size, o.largest.end, o.largest.memory = size, o.Len(), max(memory, o.largest.memory)
	}
}

// Commit takes b, which is Tail with one more message.
func (o *Output) Commit(b []byte) {
	size := len(b) - len(o.Tail)
	o.Tail = b
	o.noteMessage(size, cap(b))
	if len(b) >= SegmentSize {
		o.endSegment()
	}
}

// AddFile queues size bytes of a file.
func (o *Output) AddFile(f File, size int) {
	if len(o.Tail) > 0 {
		o.endSegment()
	}
	o.segments = append(o.segments, segment{file: f, size: size})
	o.queued += size
	o.noteMessage(size, 0)
}

func (o *Output) endSegment() {
	o.segments = append(o.segments, segment{bytes: o.Tail, size: len(o.Tail)})
	o.queued += len(o.Tail)
	o.memory += cap(o.Tail)
	o.Tail, o.spare = o.spare, nil
	if o.Tail == nil && len(o.segments) > 1 { // a backlog, so the next will fill too
		o.Tail = make([]byte, 0, SegmentSize+SegmentSize/8)
	}
}

// Contiguous reports whether all of the content is in the tail.
func (o *Output) Contiguous() bool { return len(o.segments) == 0 }

// Front returns the first piece of the content, which is empty if that is a file.
func (o *Output) Front() []byte {
	if o.Contiguous() {
		return o.Tail[o.offset:]
	}
	first := o.segments[0].bytes
	return first[min(o.offset, len(first)):]
}

// File returns the file that the content begins with, or nil, with how much of it is
// sent and how much is left.
func (o *Output) File() (f File, offset, left int) {
	if o.Contiguous() {
		return nil, 0, 0
	}
	return o.segments[0].file, o.offset, o.segments[0].size - o.offset
}

// Parts returns the segments of o up to its first file, as many as one writev takes,
// and their size. The caller clears the list, which is the pool's.
func (p *Pool) Parts(o *Output) (parts [][]byte, size int) {
	parts = append(p.parts[:0], o.Front())
	for _, s := range o.segments[1:] {
		if s.file != nil || len(parts) == sys.MaxParts-1 {
			break
		}
		parts = append(parts, s.bytes)
	}
	if len(parts) == len(o.segments) {
		parts = append(parts, o.Tail)
	}
	for _, part := range parts {
		size += len(part)
	}
	p.parts = parts
	return parts, size
}

// Advance drops the first n bytes.
func (o *Output) Advance(n int) {
	o.offset += n
	if o.largest.end > 0 || o.queued > 0 {
		o.letGo(n)
	}
}

func (o *Output) letGo(n int) {
	o.largest.end -= min(n, o.largest.end)
	if o.largest.end == 0 {
		o.largest.memory = 0
	}
	for len(o.segments) > 0 && o.offset >= o.segments[0].size {
		o.dropSegment()
	}
	// The next message may be written before this one has all gone, and as large.
	if len(o.segments) > 0 && cap(o.segments[0].bytes) > 1<<maxClass && len(o.Front()) <= SegmentSize {
		first, rest := &o.segments[0], bytes.Clone(o.Front())
		o.queued -= o.offset
		o.memory += cap(rest) - cap(first.bytes)
		*first, o.offset = segment{bytes: rest, size: len(rest)}, 0
	}
}

func (o *Output) dropSegment() {
	s := o.segments[0]
	o.segments[0], o.segments = segment{}, o.segments[1:]
	o.offset -= s.size
	o.queued -= s.size
	o.memory -= cap(s.bytes)
	switch {
	case s.file != nil:
		s.file.Release()
	case cap(s.bytes) > 1<<maxClass:
	case o.Tail == nil:
		o.Tail = s.bytes[:0]
	default:
		o.spare = s.bytes[:0]
	}
}
