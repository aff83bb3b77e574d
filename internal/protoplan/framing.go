package protoplan

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/loopgen/loopgen/spec"
)

// Streams reports whether a message's own fields say where it ends.
func (p *Protocol) Streams() bool {
	return p.Framing == spec.FramingSized || p.Framing == spec.FramingResync
}

// The longest message that needs no max_frame is a connection's usual max_read_buffer.
const maxImplied = 64 << 20

// frame checks that each request and reply has an end and a bound.
func (c *checker) frame(p spec.Protocol) {
	before := c.errs.Len()
	var longest int64
	for _, s := range c.Roots() {
		size := s.Size.Max
		if p.Framing == spec.FramingDatagram {
			size = min(size, math.MaxUint16)
		}
		switch limit := int64(cmp.Or(p.MaxFrame, maxImplied)); {
		case s.Greedy && c.Streams():
			c.errs.Errorf(s.longest, "nothing says where this ends, and so where %s does", A(s.Name)).
				Hintf("give it a size, a count or until, or put a field with size_of before it; on UDP, write framing: datagram")
		case s.Size.Min == 0:
			c.errs.Errorf(s.Pos, "%s can have no bytes, so it could not be told from none", A(s.Name)).Hintf("give it a field that is always there, or a min")
		case s.Size.Min > limit || p.MaxFrame == 0 && s.Size.Min > size:
			c.errs.Errorf(cmp.Or(p.MaxFramePos, s.Pos), "the shortest %s has %d bytes, which is over max_frame", s.Name, s.Size.Min).Hintf("give the protocol a higher max_frame")
		case size > limit && p.MaxFrame == 0:
			c.errs.Errorf(s.longest, "with this, %s has no bound on its size below 64 MiB, and a peer could make the server hold all of one", A(s.Name)).
				Hintf("add a max here, or give the protocol a max_frame such as 1MiB")
		}
		longest = max(longest, size)
	}
	if c.errs.Len() > before {
		return
	}
	c.MaxFrame = cmp.Or(p.MaxFrame, int(longest))
	w := walk{checker: c, scans: map[*Struct]bool{}, weighed: map[weighed]bool{}}
	for _, s := range c.Roots() {
		s.Scans = c.Streams() && w.open(s)
		w.weigh(s, false)
		if p.Framing == spec.FramingResync {
			if s.Magics = magics(s); s.Magics == nil {
				c.errs.Errorf(s.Fields[0].Pos, "resync needs something to look for at the start of %s", A(s.Name)).
					Hintf("begin it with whole bytes that are a const, or the tag of a switch with no range or default")
			}
		}
	}
}

// A walk looks at what the messages hold, once their limit is known.
type walk struct {
	*checker
	scans   map[*Struct]bool
	weighed map[weighed]bool
}

type weighed struct {
	*Struct
	inList bool
}

// structs lists those that v is, or can be.
func (v *Value) structs() (all []*Struct) {
	if v.Kind == KindStruct {
		return []*Struct{v.Struct}
	}
	for i := 0; v.Kind == KindUnion && i < len(v.Union.Cases); i++ {
		if s := v.Union.Cases[i].Struct; s != nil {
			all = append(all, s)
		}
	}
	return all
}

// open checks the fields of s that are inside no size, and reports whether any has to be searched or walked.
func (w *walk) open(s *Struct) bool {
	scans, seen := w.scans[s]
	for _, f := range s.Fields {
		if !seen && s.Innermost(f.Index) == nil {
			scans = w.openValue(f.Value) || scans
		}
	}
	w.scans[s] = scans
	return scans
}

func (w *walk) openValue(v *Value) (scans bool) {
	switch {
	case v.End.By == BySize:
		return false
	case v.Kind == KindOwn:
		w.errs.Errorf(v.Own.Ref.Pos, "a type that finds its own end needs the whole message, and no size says when that has come").
			Hintf("put it inside a size_of, or give it a size")
	case v.Kind == KindList:
		return w.openValue(v.Item) || !v.Packed()
	}
	for _, s := range v.structs() {
		scans = w.open(s) || scans
	}
	return scans || v.End.By == ByUntil
}

// weigh refuses a list whose short items would take far more memory than the input.
func (w *walk) weigh(s *Struct, inList bool) {
	if w.weighed[weighed{s, inList}] {
		return
	}
	w.weighed[weighed{s, inList}] = true
	for _, f := range s.Fields {
		if f.Size.Min > int64(w.MaxFrame) {
			w.errs.Errorf(f.Pos, "this field has at least %d bytes, and a whole message at most %d", f.Size.Min, w.MaxFrame).Hintf("give the protocol a higher max_frame")
		}
		v, nested := f.Value, inList
		for ; v.Kind == KindList; v, nested = v.Item, true {
			items := int64(w.MaxFrame) / max(v.Item.Size.Min, 1)
			if !nested {
				items = min(items, v.Bounds.Max)
			}
			if memory := product(items, v.Item.memory); memory > max(maxImplied, 32*int64(w.MaxFrame)) {
				w.errs.Errorf(f.Pos, "one message could fill this list with %d items, which take %d MiB in Go", items, memory>>20).
					Hintf("give the list a max, or the protocol a lower max_frame; inside another list, only the second helps")
			}
		}
		for _, inner := range v.structs() {
			w.weigh(inner, nested)
		}
	}
}

// magics returns what a message can begin with, or nil if that is anything.
func magics(s *Struct) (all [][]byte) {
	if len(s.Fields) == 0 || s.Fields[0].If != nil {
		return nil
	}
	f := s.Fields[0]
	switch {
	case f.ConstBytes != nil:
		return [][]byte{f.ConstBytes}
	case f.Kind == KindStruct && f.End.By == ByItself:
		return magics(f.Struct)
	case f.Word == nil || f.Number.Bits%8 != 0 || f.Number.Encoding != Binary:
		return nil
	}
	var values []Values
	switch {
	case f.Const != nil:
		values = []Values{{f.Const, f.Const}}
	case f.Sizes != nil:
		for _, w := range f.Sizes.Widths {
			values = append(values, Values{w.Tag, w.Tag})
		}
	case len(f.Unions) > 0 && f.Unions[0].If == nil:
		for _, one := range f.Unions[0].Union.Cases {
			if one.Default {
				return nil
			}
			values = append(values, one.Values...)
		}
	}
	for _, v := range values {
		if v.Low.Cmp(v.High) != 0 {
			return nil
		}
		all = append(all, f.Number.Encode(v.Low))
	}
	return all
}

func (c *checker) delimiter(from spec.Delimiter) {
	d := &c.Delimiter
	var okStart, okEnd bool
	if d.End, okEnd = c.byteLiteral(from.End); from.Start.Pos.IsValid() {
		if d.Start, okStart = c.byteLiteral(from.Start); !okStart {
			return
		}
		d.HasStart = true
	}
	if !okEnd || len(from.Escapes) == 0 {
		return
	}
	delimiters := []byte{d.End}
	if d.HasStart {
		delimiters = append(delimiters, d.Start)
	}
	for i, arm := range from.Escapes {
		plain, ok := c.byteLiteral(arm.Key)
		pair := c.bytesLiteral(arm.Value)
		switch {
		case !ok || pair == nil:
		case len(pair) != 2 || i > 0 && pair[0] != d.Escape:
			c.errs.Errorf(arm.Value.Pos, "an escape is two bytes, and the first is the same in each").Hintf("write them as in {0x7e: [0x7d, 2], 0x7d: [0x7d, 1]}")
		case slices.Contains(delimiters, pair[0]) || slices.Contains(delimiters, pair[1]):
			c.errs.Errorf(arm.Value.Pos, "this escape has a delimiter in it, which would end the frame")
		case slices.Contains(d.Escaped, plain) || slices.Contains(d.Codes, pair[1]):
			c.errs.Errorf(arm.Key.Pos, "this byte or its escape is listed twice")
		default:
			d.Escape, d.Escaped, d.Codes = pair[0], append(d.Escaped, plain), append(d.Codes, pair[1])
			continue
		}
		return
	}
	for _, b := range append(delimiters, d.Escape) {
		if bytes.IndexByte(d.Escaped, b) < 0 {
			c.errs.Errorf(from.Escapes[0].Key.Pos, "%#02x has no escape, so a message with that byte could not be written", b).Hintf("add one for it")
			return
		}
	}
}
