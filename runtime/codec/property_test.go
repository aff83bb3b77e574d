package codec_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec"
)

// alphabet makes delimiters, small lengths and unfinished varints common.
const alphabet = "\x00\x00\x01\x05\r\nab\x80\xff"

type framer interface {
	codectest.Decoder[[]byte]
	Encode(dst, frame []byte) ([]byte, error)
}

// A subject is a frame codec with its settings.
type subject struct {
	codectest.Subject[[]byte]
	framer
	// message returns one that must arrive as it was written.
	message func(*rand.Rand) []byte
}

func subjectOf[C any, P interface {
	*C
	framer
}](c C, maxHeld int) subject {
	return subject{framer: P(&c), Subject: codectest.Subject[[]byte]{
		New: func() codectest.Decoder[[]byte] { return P(new(c)) },
		Text: func(frame []byte) string {
			_ = append(frame, 0xee) // as a handler may, without reaching the next frame
			return string(frame)
		},
		MaxHeld: maxHeld,
	}}
}

func (s subject) upTo(limit int, letters string) subject {
	s.message = func(r *rand.Rand) []byte { return codectest.Bytes(r, r.IntN(limit+1), letters) }
	return s
}

func randomLine(r *rand.Rand) subject {
	c := codec.Line{MaxFrame: 1 + r.IntN(20), PartialAtEOF: r.IntN(2) == 0}
	return subjectOf(c, c.MaxFrame+1).upTo(c.MaxFrame, "ab\x00\xff")
}

func randomDelimiter(r *rand.Rand) subject {
	c := codec.Delimiter{Delimiter: codectest.Bytes(r, 1+r.IntN(4), "\x00\r\n"), MaxFrame: 1 + r.IntN(20), PartialAtEOF: r.IntN(2) == 0}
	return subjectOf(c, c.MaxFrame+len(c.Delimiter)-1).upTo(c.MaxFrame, "ab\xff")
}

func randomFixedLength(r *rand.Rand) subject {
	size := 1 + r.IntN(20)
	s := subjectOf(codec.FixedLength{Size: size}, size-1)
	s.message = func(r *rand.Rand) []byte { return codectest.Bytes(r, size, alphabet) }
	return s
}

func randomVarint(r *rand.Rand) subject {
	c := codec.Varint{MaxFrame: 1 + r.IntN(300)}
	return subjectOf(c, c.MaxFrame+9).upTo(c.MaxFrame, alphabet)
}

func randomLengthField(r *rand.Rand) subject {
	c := codec.LengthField{Offset: r.IntN(4), Size: []int{1, 2, 3, 4, 8}[r.IntN(5)], Order: codec.ByteOrder(r.IntN(2)), Adjust: r.IntN(20) - 12}
	header := c.Offset + c.Size
	c.Strip = new(r.IntN(header + 3))
	least := max(header+max(c.Adjust, 0), *c.Strip)
	c.MaxFrame = least + r.IntN(40)
	s := subjectOf(c, c.MaxFrame-1)
	s.message = func(r *rand.Rand) []byte {
		frame := codectest.Bytes(r, least+r.IntN(c.MaxFrame-least+1), alphabet)
		field := frame[c.Offset:header]
		clear(field)
		if field[0] = byte(len(frame) - header - c.Adjust); c.Order == codec.BigEndian {
			slices.Reverse(field)
		}
		return frame[*c.Strip:]
	}
	return s
}

var subjects = map[string]func(*rand.Rand) subject{
	"line": randomLine, "delimiter": randomDelimiter, "fixed_length": randomFixedLength,
	"varint": randomVarint, "length_field": randomLengthField,
}

// sample returns some messages and their stream.
func (s subject) sample(t testing.TB, r *rand.Rand) (messages []string, stream []byte) {
	for range r.IntN(6) {
		msg := s.message(r)
		messages = append(messages, string(msg))
		stream = s.encode(t, stream, msg)
	}
	return messages, stream
}

func (s subject) encode(t testing.TB, dst, msg []byte) []byte {
	t.Helper()
	dst, err := s.Encode(dst, msg)
	testkit.Must(t, err)
	return dst
}

// check takes any stream. What is read from it must survive being written again.
func (s subject) check(t testing.TB, stream []byte, seed uint64) {
	_, isLine := s.framer.(*codec.Line)
	_, isDelimiter := s.framer.(*codec.Delimiter)
	messages := s.Check(t, stream, seed).Messages
	for i, msg := range messages {
		frame, err := s.Encode(nil, []byte(msg))
		switch {
		case isLine && bytes.HasSuffix(frame, []byte("\r\n")): // the CR joins the ending
		case isDelimiter && err != nil && i == len(messages)-1: // a partial frame may end in half a delimiter
		default:
			testkit.Must(t, err)
			s.Expect(t, string(frame), nil, msg)
		}
	}
}

func TestAnySplitAndRoundTrip(t *testing.T) {
	for name, random := range subjects {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(500) {
				r := codectest.Random(seed)
				s := random(r)
				messages, stream := s.sample(t, r)
				s.Expect(t, string(stream), nil, messages...)
				s.check(t, codectest.Damage(r, stream, alphabet), seed)
				s.check(t, codectest.Bytes(r, r.IntN(60), alphabet), seed)
			}
		})
	}
}

// fuzz takes the settings and the split from the seed.
func fuzz(f *testing.F, random func(*rand.Rand) subject) {
	for seed := range uint64(16) {
		r := codectest.Random(seed)
		_, stream := random(r).sample(f, r)
		f.Add(stream, seed)
	}
	f.Fuzz(func(t *testing.T, stream []byte, seed uint64) { random(codectest.Random(seed)).check(t, stream, seed) })
}

func FuzzLine(f *testing.F)        { fuzz(f, randomLine) }
func FuzzDelimiter(f *testing.F)   { fuzz(f, randomDelimiter) }
func FuzzFixedLength(f *testing.F) { fuzz(f, randomFixedLength) }
func FuzzVarint(f *testing.F)      { fuzz(f, randomVarint) }
func FuzzLengthField(f *testing.F) { fuzz(f, randomLengthField) }

func TestLinearAndFreeOfAllocation(t *testing.T) {
	const size = 256 << 10
	for name, c := range map[string]framer{
		"line":         &codec.Line{MaxFrame: size},
		"delimiter":    &codec.Delimiter{Delimiter: []byte("\r\r\n"), MaxFrame: size},
		"fixed_length": &codec.FixedLength{Size: size},
		"varint":       &codec.Varint{},
		"length_field": &codec.LengthField{Offset: 2, Strip: new(6)},
	} {
		t.Run(name, func(t *testing.T) {
			s, msg := subject{framer: c}, bytes.Repeat([]byte("\r\r\ra"), size/4)
			frame := s.encode(t, nil, msg)
			codectest.NoAllocs(t, func() { frame, _ = c.Encode(frame[:0], msg) })
			codectest.DecodesFree(t, c, frame)
			codectest.Linear(t, c, frame)
		})
	}
}
