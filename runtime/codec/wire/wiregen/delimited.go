package wiregen

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// A Delimiter is the framing of a protocol whose messages lie between given bytes.
type Delimiter struct {
	HasStart   bool
	Start, End byte
	// Inside a frame, Escape and then Codes[i] stand for Escaped[i].
	Escape         byte
	Escaped, Codes string
}

// opens reports whether a frame needs its start. One that is also the end only makes an empty frame.
func (d *Delimiter) opens() bool { return d.HasStart && d.Start != d.End }

// Frames is the state of a codec with a Delimiter.
type Frames struct {
	scanned  int  // bytes of the next frame that have no delimiter
	skipping bool // the rest of some noise that has been reported
	plain    []byte
}

// Next returns the next frame with its escapes undone, or else nil and the results of Decode.
func (f *Frames) Next(d *Delimiter, message string, in []byte, atEOF bool, limit int) (frame []byte, n int, err error) {
	if len(in) == 0 {
		return nil, 0, nil
	}
	frame, n, err = f.next(d, message, in, atEOF, limit)
	if atEOF && n == len(in) {
		f.skipping = false // the next datagram begins anew
	}
	return frame, n, err
}

func (f *Frames) next(d *Delimiter, message string, in []byte, atEOF bool, limit int) ([]byte, int, error) {
	first := 0
	switch {
	case d.opens() && in[0] != d.Start:
		return f.skip(in, d.Start, func() error { return WrongNumber(message, 0, fmt.Sprintf("%#02x", d.Start), in[0]) })
	case !d.opens() && in[0] != d.End && f.skipping:
		return f.skip(in, d.End, nil)
	case d.opens() || in[0] == d.End:
		first = 1
	}
	from := max(f.scanned, first)
	f.scanned, f.skipping = 0, false
	end := len(in)
	if i := bytes.IndexByte(in[from:], d.End); i >= 0 {
		end = from + i
	}
	if d.opens() {
		if i := bytes.LastIndexByte(in[from:end], d.Start); i >= 0 {
			return nil, from + i, noise(Wrong(message, from+i-first, "its end", "the start of another"))
		}
	}
	switch size := end - first; {
	case size == 0 && !d.opens() && (end < len(in) || atEOF):
		return nil, end, verdict.Drop
	case size > 2*limit || size > limit && d.Escaped == "":
		f.skipping = end == len(in)
		return nil, min(end+1, len(in)), noise(overLimit(message, limit, limit+1))
	case end == len(in) && atEOF:
		return nil, end, noise(unfinished(message, size, "its end"))
	case end == len(in):
		f.scanned = end
		return nil, 0, nil
	}
	frame, err := f.unescape(d, message, in[first:end:end])
	if err == nil && len(frame) > limit {
		err = overLimit(message, limit, limit+1)
	}
	if err != nil {
		return nil, end + 1, noise(err)
	}
	return frame, end + 1, nil
}

// skip passes the bytes before the next delimiter, and says why unless it has already.
func (f *Frames) skip(in []byte, delimiter byte, why func() error) ([]byte, int, error) {
	n := bytes.IndexByte(in, delimiter)
	if n < 0 {
		n = len(in)
	}
	if f.skipping {
		return nil, n, verdict.Drop
	}
	f.skipping = true
	return nil, n, noise(why())
}

func (f *Frames) unescape(d *Delimiter, message string, frame []byte) ([]byte, error) {
	if d.Escaped == "" || bytes.IndexByte(frame, d.Escape) < 0 {
		return frame, nil
	}
	plain := slices.Grow(f.plain, len(frame))
	for {
		i := bytes.IndexByte(frame, d.Escape)
		if i < 0 {
			break
		}
		plain = append(plain, frame[:i]...)
		code := -1
		if i+1 < len(frame) {
			code = strings.IndexByte(d.Codes, frame[i+1])
		}
		if code < 0 {
			return nil, WrongBytes(message, len(plain), "an escape", frame[i:min(i+2, len(frame))])
		}
		plain, frame = append(plain, d.Escaped[code]), frame[i+2:]
	}
	plain = append(plain, frame...)
	if cap(plain) <= maxKept {
		f.plain = plain[:0]
	}
	return slices.Clip(plain), nil
}

// FrameFailed returns the error of a Decode that found a mistake in a delimited frame.
func FrameFailed(err error) error {
	if isBadMessage(err) {
		return err
	}
	return noise(err)
}

// Wrap makes a frame of the message at b[from:].
func (d *Delimiter) Wrap(message string, b []byte, from int) ([]byte, error) {
	extra := 0
	for i := range len(d.Escaped) {
		extra += bytes.Count(b[from:], []byte{d.Escaped[i]})
	}
	if d.Escaped == "" && (bytes.IndexByte(b[from:], d.End) >= 0 || d.HasStart && bytes.IndexByte(b[from:], d.Start) >= 0) {
		return b, WrongBytes(message, Writing, "no delimiter in it", b[from:])
	}
	lead := 0
	if d.HasStart {
		lead = 1
	}
	src := len(b)
	b = slices.Grow(b, lead+extra+1)[:src+lead+extra]
	for dst := len(b); dst > src+lead; { // from the back, as far as the first escape
		src--
		if i := strings.IndexByte(d.Escaped, b[src]); i >= 0 {
			dst -= 2
			b[dst], b[dst+1] = d.Escape, d.Codes[i]
		} else {
			dst--
			b[dst] = b[src]
		}
	}
	if d.HasStart {
		copy(b[from+1:], b[from:src])
		b[from] = d.Start
	}
	return append(b, d.End), nil
}
