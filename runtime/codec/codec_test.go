package codec_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/runtime/codec"
)

func (s subject) writes(t *testing.T, msg, want string, wantErr error) {
	t.Helper()
	given := []byte(msg)
	got, err := s.Encode([]byte("before"), given)
	if string(got) != "before"+want || !errors.Is(err, wantErr) || string(given) != msg {
		t.Errorf("%+v wrote %.100q as %.100q, %v; want %.100q, %v", s.framer, msg, got, err, "before"+want, wantErr)
	}
}

func TestLine(t *testing.T) {
	s := subjectOf(codec.Line{MaxFrame: 3}, 4)
	s.Expect(t, "abc\r\n\na\rb\na\r\r\n", nil, "abc", "", "a\rb", "a\r")
	s.Expect(t, "a\nbc", io.ErrUnexpectedEOF, "a")
	s.Expect(t, "a\nabcd\n", codec.ErrTooLong, "a")
	s.Expect(t, "abcd", codec.ErrTooLong)
	s.writes(t, "longer", "longer\n", nil)
	s.writes(t, "a\r", "a\r\n", nil)
	for _, split := range []string{"said a\nOK", "a\r\nb", "a\n", "\n"} {
		s.writes(t, split, "", codec.ErrMalformed)
	}

	s = subjectOf(codec.Line{MaxFrame: 3, PartialAtEOF: true}, 4)
	s.Expect(t, "a\nbc\r", nil, "a", "bc\r")
	s.Expect(t, "abc\r", codec.ErrTooLong)
}

func TestDelimiter(t *testing.T) {
	s := subjectOf(codec.Delimiter{Delimiter: []byte("||"), MaxFrame: 3}, 4)
	s.Expect(t, "a|c|||||d||", nil, "a|c", "", "|d")
	s.Expect(t, "a||b|", io.ErrUnexpectedEOF, "a")
	s.Expect(t, "abcd||", codec.ErrTooLong)
	s.writes(t, "a|b", "a|b||", nil)
	s.writes(t, "a||b", "", codec.ErrMalformed)
	s.writes(t, "a|", "", codec.ErrMalformed)

	s = subjectOf(codec.Delimiter{Delimiter: []byte("||"), MaxFrame: 3, PartialAtEOF: true}, 4)
	s.Expect(t, "a||b|", nil, "a", "b|")
	s.Expect(t, "abc|", codec.ErrTooLong)

	var empty codec.Delimiter
	_, _, decodeErr := empty.Decode([]byte("a"), false)
	if _, encodeErr := empty.Encode(nil, nil); decodeErr == nil || encodeErr == nil {
		t.Errorf("an empty delimiter gave %v and %v", decodeErr, encodeErr)
	}
}

func TestFixedLength(t *testing.T) {
	s := subjectOf(codec.FixedLength{Size: 2}, 1)
	s.Expect(t, "abcde", io.ErrUnexpectedEOF, "ab", "cd")
	s.writes(t, "a", "", codec.ErrMalformed)
	s.writes(t, "abc", "", codec.ErrMalformed)
	subjectOf(codec.FixedLength{Size: 2, WriteSize: 1}, 1).writes(t, "a", "a", nil)
}

func TestVarint(t *testing.T) {
	s, long := subjectOf(codec.Varint{MaxFrame: 300}, 309), strings.Repeat("x", 300)
	s.Expect(t, "\x00\x01a\x81\x00b\xac\x02"+long, nil, "", "a", "b", long)
	s.Expect(t, "\xad\x02", codec.ErrTooLong)
	s.Expect(t, strings.Repeat("\xff", 9)+"\x01", codec.ErrTooLong)
	s.Expect(t, strings.Repeat("\xff", 9)+"\x02", codec.ErrMalformed)
	s.Expect(t, strings.Repeat("\x80", 10), codec.ErrMalformed)
	s.writes(t, long, "\xac\x02"+long, nil)
}

func TestLengthFieldLayouts(t *testing.T) {
	for _, test := range []struct {
		codec      codec.LengthField
		frame, msg string
	}{
		{codec.LengthField{}, "\x00\x00\x00\x02hi", "hi"},
		{codec.LengthField{Size: 1}, "\x00", ""},
		{codec.LengthField{Size: 2, Strip: new(0)}, "\x00\x02hi", "\x00\x02hi"},
		{codec.LengthField{Size: 2, Adjust: -2}, "\x00\x04hi", "hi"},
		{codec.LengthField{Size: 3, Order: codec.LittleEndian, Adjust: 1}, "\x02\x00\x00Shi", "Shi"},
		{codec.LengthField{Size: 8}, "\x00\x00\x00\x00\x00\x00\x00\x02hi", "hi"},
		{codec.LengthField{Offset: 2, Size: 2}, "OP\x00\x02hi", "OP\x00\x02hi"},
		{codec.LengthField{Offset: 1, Size: 1, Adjust: 1, Strip: new(3)}, "\x00\x02\x00hi", "hi"},
	} {
		s := subjectOf(test.codec, len(test.frame))
		s.Expect(t, test.frame+test.frame, nil, test.msg, test.msg)
		s.writes(t, test.msg, test.frame, nil)
	}
}

func TestLengthFieldLimits(t *testing.T) {
	s := subjectOf(codec.LengthField{Offset: 1, Size: 1, Adjust: -2, MaxFrame: 4}, 3)
	s.Expect(t, "a\x04bca\x05", codec.ErrTooLong, "a\x04bc")
	s.Expect(t, "a\x01", codec.ErrMalformed)
	s.writes(t, "a?bcd", "a\x05bcd", nil)
	s.writes(t, "a", "", codec.ErrMalformed)
	s.writes(t, strings.Repeat("\xff", 255), strings.Repeat("\xff", 255), nil)
	s.writes(t, strings.Repeat("\xff", 256), "", codec.ErrTooLong)

	subjectOf(codec.LengthField{Size: 1, Adjust: 2}, 0).writes(t, "a", "", codec.ErrMalformed)
	subjectOf(codec.LengthField{Size: 1, Strip: new(3)}, 0).Expect(t, "\x01", codec.ErrMalformed)
	subjectOf(codec.LengthField{}, 3).Expect(t, "\x80\x00\x00\x00", codec.ErrTooLong)
	for _, first := range []string{"\x7f", "\xff"} { // neither wraps round to a small length
		subjectOf(codec.LengthField{Size: 8, Adjust: 2}, 7).Expect(t, first+strings.Repeat("\xff", 7), codec.ErrTooLong)
	}
}

func TestDefaultLimits(t *testing.T) {
	for c, limit := range map[framer]int{
		&codec.Line{}:                          64 << 10,
		&codec.Delimiter{Delimiter: []byte{1}}: 64 << 10,
		&codec.Varint{}:                        4 << 20,
		&codec.LengthField{}:                   4<<20 - 4,
	} {
		for size, want := range map[int]error{limit: nil, limit + 1: codec.ErrTooLong} {
			frame := subject{framer: c}.encode(t, nil, make([]byte, size))
			if msg, _, err := c.Decode(frame, false); !errors.Is(err, want) || err == nil && len(msg) != size {
				t.Errorf("%T read %d bytes of %d, %v; want %v", c, len(msg), size, err, want)
			}
		}
	}
}
