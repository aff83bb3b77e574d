package proxyproto_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/runtime/internal/proxyproto"
)

func v2(command, protocol byte, rest string) string {
	return string(binary.BigEndian.AppendUint16(append([]byte("\r\n\r\n\x00\r\nQUIT\n"), command, protocol), uint16(len(rest)))) + rest
}

const (
	ends4 = "\xcb\x00\x71\x07" + "\xc0\x00\x02\x01" + "\xdc\x04\x01\xbb"
	net6  = "\x20\x01\x0d\xb8\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	ends6 = net6 + "\x07" + net6 + "\x01" + "\xdc\x04\x01\xbb"
	full6 = "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"

	want4    = "203.0.113.7:56324 to 192.0.2.1:443"
	want6    = "[2001:db8::7]:56324 to [2001:db8::1]:443"
	realEnds = "invalid AddrPort to invalid AddrPort"
)

var good = map[string]string{
	"PROXY TCP4 203.0.113.7 192.0.2.1 56324 443\r\n":            want4,
	"PROXY TCP4 0.0.0.0 0.0.0.0 0 0\r\n":                        "0.0.0.0:0 to 0.0.0.0:0",
	"PROXY TCP6 2001:DB8::7 2001:db8:0:0:0:0:0:1 56324 443\r\n": want6,
	"PROXY TCP6 ::ffff:203.0.113.7 ::1 1 2\r\n":                 "[::ffff:203.0.113.7]:1 to [::1]:2",
	"PROXY TCP6 " + full6 + " " + full6 + " 65535 65535\r\n":    "[" + full6 + "]:65535 to [" + full6 + "]:65535",
	"PROXY UNKNOWN\r\n": realEnds,
	"PROXY UNKNOWN " + full6 + " " + full6 + " 65535 65535\r\n": realEnds, // the longest

	v2(0x21, 0x11, ends4):                       want4,
	v2(0x21, 0x21, ends6):                       want6,
	v2(0x21, 0x11, ends4+"\x02\x00\x04host"):    want4,
	v2(0x21, 0x21, ends6+pad(65535-len(ends6))): want6,
	v2(0x20, 0x00, ""):                          realEnds,
	v2(0x20, 0x11, ends4):                       realEnds,
	v2(0x20, 0xff, "x"):                         realEnds,
	v2(0x21, 0x00, ends4):                       realEnds,
	v2(0x21, 0x12, ends4):                       realEnds,
	v2(0x21, 0x31, pad(216)):                    realEnds,
}

var bad = map[string]string{
	"G":                     "does not begin with",
	"\x16\x03\x01":          "does not begin with",
	"\r\nGET":               "does not begin with",
	"proxy UNKNOWN\r\n":     "does not begin with",
	"PROXY \r\n":            "malformed",
	"PROXY UNKNOWN\n":       "malformed",
	"PROXY UNKNOWNS\r\n":    "malformed",
	"PROXY " + pad(101):     "longer than 107",
	v2(0x11, 0x11, ends4):   "version and command 0x11",
	v2(0x22, 0x11, ends4):   "version and command 0x22",
	v2(0x21, 0x41, ends4):   "family and transport 0x41",
	v2(0x21, 0x13, ends4):   "family and transport 0x13",
	v2(0x21, 0x11, pad(11)): "too short",
	v2(0x21, 0x21, pad(35)): "too short",

	"PROXY UNKNOWN " + pad(92) + "\r\n":      "longer than 107",
	"PROXY TCP4 1.1.1.1 2.2.2.2 1\r\n":       "malformed",
	"PROXY TCP4 1.1.1.1 2.2.2.2 1 2 3\r\n":   "malformed",
	"PROXY TCP4 1.1.1.1 2.2.2.2 1  2\r\n":    "malformed",
	"PROXY TCP4 1.1.1.1 2.2.2.2 1 65536\r\n": "malformed",
	"PROXY TCP4 1.1.1.1 2.2.2.2 01 2\r\n":    "malformed",
	"PROXY TCP4 1.1.1.1 2.2.2.2 +1 2\r\n":    "malformed",
	"PROXY TCP4 01.1.1.1 2.2.2.2 1 2\r\n":    "malformed",
	"PROXY TCP4 1.1.1.1 ::1 1 2\r\n":         "malformed",
	"PROXY TCP6 1.1.1.1 2.2.2.2 1 2\r\n":     "malformed",
	"PROXY TCP6 fe80::1%lo ::1 1 2\r\n":      "malformed",
	"PROXY UDP4 1.1.1.1 2.2.2.2 1 2\r\n":     "malformed",
	"PROXY TCP4 \x1b[2J\r\n":                 `"PROXY TCP4 \x1b[2J\r\n"`,
}

func pad(n int) string { return strings.Repeat("x", n) }

// read gives in to a Reader, first that many bytes and then by steps, and
// describes the outcome.
func read(t *testing.T, in string, first, step int) string {
	var r proxyproto.Reader
	for taken, size := 0, first; taken < len(in); size = step {
		piece := in[taken:min(taken+size, len(in))]
		n, done, err := r.Read([]byte(piece))
		switch taken += n; {
		case err != nil:
			return "error: " + err.Error()
		case n < 1 || n > len(piece) || n < len(piece) && !done:
			t.Fatalf("%.200q: took %d bytes of %d", in, n, len(piece))
		case done && r.Source.IsValid() != r.Destination.IsValid():
			t.Fatalf("%.200q: only one address", in)
		case done:
			return fmt.Sprintf("%d bytes, %v to %v", taken, r.Source, r.Destination)
		}
	}
	return "unfinished"
}

func eachSplit(t *testing.T, in string, check func(got string) bool) {
	t.Helper()
	for first := 1; first <= min(len(in), 300); first++ {
		for _, step := range []int{1 + len(in)/1000, len(in)} {
			if got := read(t, in, first, step); !check(got) {
				t.Errorf("%.200q, in pieces of %d and %d: %s", in, first, step, got)
				return
			}
		}
	}
}

func TestGoodHeaders(t *testing.T) {
	for header, ends := range good {
		for _, after := range []string{"", "PROXY TCP4 9.9.9.9 9.9.9.9 9 9\r\n" + pad(100)} {
			eachSplit(t, header+after, func(got string) bool { return got == fmt.Sprintf("%d bytes, %s", len(header), ends) })
		}
		eachSplit(t, header[:len(header)-1], func(got string) bool { return got == "unfinished" })
	}
}

func TestBadHeaders(t *testing.T) {
	for header, want := range bad {
		eachSplit(t, header, func(got string) bool { return strings.HasPrefix(got, "error: ") && strings.Contains(got, want) })
	}
}

// How the input is split changes nothing, and nor does what follows the header.
func FuzzReader(f *testing.F) {
	for _, headers := range []map[string]string{good, bad} {
		for header := range headers {
			f.Add(header[:min(len(header), 500)]+"data", uint8(7), uint8(0))
		}
	}
	f.Fuzz(func(t *testing.T, in string, first, step uint8) {
		whole := read(t, in, len(in), 1)
		if split := read(t, in, int(first)+1, int(step)+1); split != whole {
			t.Fatalf("whole: %s\nsplit: %s", whole, split)
		}
		var n int
		if _, err := fmt.Sscanf(whole, "%d bytes", &n); err != nil {
			return
		}
		if alone, short := read(t, in[:n], n, 1), read(t, in[:n-1], n, 1); alone != whole || short != "unfinished" {
			t.Fatalf("whole: %s\nthe header alone: %s\nwithout its last byte: %s", whole, alone, short)
		}
	})
}
