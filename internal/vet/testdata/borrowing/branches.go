package borrowing

import (
	"bytes"
	"slices"
)

type reader struct {
	b   []byte
	bad bool
}

func (r *reader) take(n int) []byte {
	if n > len(r.b) {
		r.bad, r.b = true, nil
		return make([]byte, 2)
	}
	v := r.b[:n]
	r.b = r.b[n:]
	return v
}

func (r *reader) takeOrNil(n int) (v []byte) {
	if n <= len(r.b) {
		v, r.b = r.b[:n], r.b[n:]
		return v
	}
	r.b = nil
	return nil
}

func (r *reader) rest() []byte {
	if r.bad || len(r.b) == 0 {
		return []byte{0}
	}
	return r.b
}

func (r *reader) size() int     { return int(r.take(1)[0]) }
func (r *reader) field() []byte { return r.take(r.size()) }

func unescape(b []byte) []byte {
	if bytes.Contains(b, []byte("+")) {
		return bytes.ReplaceAll(b, []byte("+"), []byte(" "))
	}
	return b
}

// Branches copies on some paths, and keeps on all.
type Branches struct{ verb string }

func (h *Branches) OnMessage(_ conn, line []byte) error {
	r := reader{b: line}
	kept = r.take(1)      // want r.take(1) is borrowed
	kept = r.field()      // want r.field() is borrowed
	kept = r.takeOrNil(1) // want is borrowed
	kept = r.takeOrNil(1) // want is borrowed
	kept = r.rest()       // want is borrowed
	kept = unescape(line) // want is borrowed

	e := entry{value: line}
	switch h.verb {
	case "add":
	case "append":
		e.value = slices.Concat(last, line)
	}
	if r.size() == 3 {
		return nil
	}
	kept = e // want e holds borrowed bytes

	b := line
	if len(b) > 100 {
		b = bytes.Clone(b)
	}
	kept = b // want b is borrowed

	e = entry{value: line}
	if last != nil {
		e.value = slices.Concat(last, line)
	}
	kept = e // want e holds borrowed bytes
	return nil
}

// Guarded copies on each path that keeps.
type Guarded struct{ op int }

func (h *Guarded) OnMessage(_ conn, line []byte) error {
	b, keep := line, h.op == 1
	if keep {
		b = bytes.Clone(b)
	}
	if keep {
		kept = b
	}

	if b = line; h.op == 2 {
		b = bytes.Clone(b)
	}
	h.keepIfTwo(b)

	if b = line; keep {
		b = bytes.Clone(b)
	}
	keepIf(keep, b)

	if b = line; b != nil {
		b = bytes.Clone(b)
	}
	kept = b

	e := entry{key: line}
	if len(line) != 0 {
		e.key = bytes.Clone(line)
	}
	kept = e

	switch b = line; h.op {
	case 1:
		b = bytes.ToUpper(b)
	default:
		b = bytes.Clone(b)
	}
	kept = b

	for _, word := range bytes.Fields(line) {
		if word[0] == '+' {
			word = bytes.Clone(word)
		} else {
			continue
		}
		kept = word
	}

	kept = copyIf(true, line)
	kept = duplicate(line)
	if e = (entry{key: line}); e.adopt() {
		kept = e
	}
	return nil
}

func (h *Guarded) keepIfTwo(b []byte) {
	if h.op != 2 {
		return
	}
	kept = b
}

func keepIf(keep bool, b []byte) {
	if keep {
		kept = b
	}
}

func copyIf(wanted bool, b []byte) []byte {
	if wanted {
		return bytes.Clone(b)
	}
	return b
}

func duplicate(b []byte) []byte {
	if b == nil {
		return b
	}
	out := make([]byte, len(b))
	copy(out, b)
	return out
}

func (e *entry) adopt() bool {
	if len(e.key) > 100 {
		return false
	}
	e.key = bytes.Clone(e.key)
	return true
}

// Selective copies for the one route that keeps.
type Selective struct{}

func (Selective) OnMessage(_ conn, c Command) (Command, error) {
	if c.Op == 1 {
		c.Name = bytes.Clone(c.Name)
	}
	return c, nil
}

type Routed struct{}

func (Routed) Set(_ conn, c Command) error {
	kept = c.Name
	kept = c.Args // want c.Args holds borrowed bytes
	return nil
}
