package wiregen

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

var (
	brackets = Delimiter{HasStart: true, Start: '<', End: '>', Escape: '%', Escaped: "<>%", Codes: "lgp"}
	bars     = Delimiter{HasStart: true, Start: '|', End: '|', Escape: '%', Escaped: "|%", Codes: "bp"}
	stops    = Delimiter{End: '.'}
)

// frames reads in, step bytes at a time, with a limit of 4. Each run of noise is a !.
func frames(t *testing.T, d Delimiter, in string, step int) string {
	var f Frames
	var got []string
	for from, to := 0, min(step, len(in)); from < len(in); {
		frame, n, err := f.Next(&d, "M", []byte(in[from:to]), to == len(in), 4)
		switch {
		case frame != nil:
			got = append(got, string(frame))
		case errors.Is(err, verdict.ErrNoise):
			got = append(got, "!")
		case n == 0 && (err != nil || to == len(in)):
			t.Fatalf("%q is stuck at %d, with %v", in, from, err)
		}
		if from += n; n == 0 || from == to {
			to = min(to+step, len(in))
		}
	}
	return strings.Join(slices.CompactFunc(got, func(a, b string) bool { return a == "!" && b == "!" }), " ")
}

func TestFrames(t *testing.T) {
	for _, c := range []struct {
		d        Delimiter
		in, want string
	}{
		{brackets, "<a><b%l%g%p>", "a b<>%"},
		{brackets, "xx<a>y>y<b>z", "! a ! b !"},
		{brackets, "<cut<<a><b", "! a !"},
		{brackets, "<a%><b%x><c>", "! c"},
		{brackets, "<12345><123456789012<a><%l%l%l%l>", "! a <<<<"},
		{bars, "|a||b|c|||d%b%p|", "a b c d|%"},
		{bars, "|123456789012|a|12345|b|", "! a ! b"},
		{bars, "|a|cut", "a !"},
		{bars, "|", ""},
		{stops, "a..b.12345.1234.", "a b ! 1234"},
	} {
		for step := 1; step <= len(c.in); step++ {
			if got := frames(t, c.d, c.in, step); got != c.want {
				t.Errorf("%q, %d at a time: got %q, want %q", c.in, step, got, c.want)
			}
		}
	}
}

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		d        Delimiter
		in, want string
	}{
		{brackets, "ab", "><ab>"},
		{brackets, "<a%b>", "><%la%pb%g>"},
		{bars, "ab|", ">|ab%b|"},
		{Delimiter{End: '|', Escape: '%', Escaped: "|%", Codes: "bp"}, "a|b", ">a%bb|"},
		{stops, "ab", ">ab."},
		{stops, "a.b", ""},
	} {
		got, err := c.d.Wrap("M", []byte(">"+c.in), 1)
		if (err != nil) != (c.want == "") || err == nil && string(got) != c.want {
			t.Errorf("%q: got %q and %v, want %q", c.in, got, err, c.want)
		}
	}
}
