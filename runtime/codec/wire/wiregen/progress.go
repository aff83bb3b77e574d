package wiregen

import "bytes"

// A Progress is how far the lists and the searches of an unfinished message have got,
// where no size says how long those are. With it, a function that only measures the
// message skips what it has seen, so a message that trickles in takes linear time.
//
// Each measuring meets the same lists in the same order, so a mark needs no name.
type Progress struct {
	marks []mark
	next  int
}

type mark struct{ at, items int }

// Waits is Stream.Waits, which also asks measure if there is an unfinished message. That
// has the results of reading one.
func (p *Progress) Waits(s *Stream, in []byte, atEOF bool, limit int, measure func(*Progress, []byte, int) (int, error)) bool {
	begun := s.need > 0
	if s.Waits(in, atEOF) {
		return true
	}
	if begun && !atEOF {
		p.next = 0
		if need, err := measure(p, in[:min(len(in), limit)], 0); err == ErrMore && need <= limit { //nolint:errorlint // never wrapped
			s.need = need
			return true
		}
	}
	p.marks = p.marks[:0]
	return false
}

// Resume begins a list at offset start, and returns its mark and how far it has got.
func (p *Progress) Resume(start int) (id, at, items int) {
	if p.next == len(p.marks) {
		p.marks = append(p.marks, mark{at: start})
	}
	id = p.next
	p.next++
	return id, p.marks[id].at, p.marks[id].items
}

// Save notes one more whole item of a list, and forgets the lists inside that.
func (p *Progress) Save(id, at, items int) {
	p.marks, p.next = append(p.marks[:id], mark{at, items}), id+1
}

// Find returns the end of the first terminator from start on. If that is past b, there is none yet.
func (p *Progress) Find(b []byte, start int, terminator string) int {
	id, at, _ := p.Resume(start)
	i := bytes.Index(b[at:], []byte(terminator))
	if i < 0 {
		p.marks[id].at = max(at, len(b)-len(terminator)+1)
		return len(b) + 1
	}
	p.marks[id].at = at + i
	return at + i + len(terminator)
}
