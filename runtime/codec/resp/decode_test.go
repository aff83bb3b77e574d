package resp_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/resp"
)

const alphabet = "*$-012\r\n \"'\\xa\x00\xff"

// subject shows a command as its arguments with | between.
func subject(c resp.Codec) codectest.Subject[resp.Command] {
	return codectest.Subject[resp.Command]{
		New: func() codectest.Decoder[resp.Command] { return new(c) },
		Text: func(cmd resp.Command) string {
			var args []string
			for arg := range cmd.Args(0) {
				args = append(args, string(arg))
			}
			return strings.Join(args, "|")
		},
		MaxHeld: c.MaxFrame + len("*2147483647\r\n$-9223372036854775808\r"),
	}
}

// multibulk writes a command with the encoder: it is an array of bulk strings.
func multibulk(t testing.TB, args ...string) string {
	reply := resp.Array(len(args))
	for _, arg := range args {
		reply = reply.Then(resp.BulkString(arg))
	}
	frame, err := new(resp.Codec).Encode(nil, reply)
	testkit.Must(t, err)
	return string(frame)
}

func inline(args ...string) (line string) {
	for _, arg := range args {
		line += `"`
		for _, b := range []byte(arg) {
			line += fmt.Sprintf(`\x%02x`, b)
		}
		line += `" `
	}
	return line + "\r\n"
}

func TestCommands(t *testing.T) {
	s := subject(resp.Codec{MaxFrame: 100})
	for stream, want := range map[string]string{
		"*2\r\n$3\r\nGET\r\n$0\r\n\r\n":   "GET|",
		"*1\r\n$4\r\n\r\n\x00*\r\n":       "\r\n\x00*",
		"*0\r\n*-1\r\n\r\n \t\nPING\n":    "PING",
		"*1\r?$1\r?a??":                   "a",
		"  set\tk   v \r\n":               "set|k|v",
		`a "b c" '' d"e f"` + "\n":        "a|b c||de f",
		`"\x41\x4g\n\t\"\\\q" x\n` + "\n": "Ax4g\n\t\"\\q|x\\n",
		`'it\'s \n "'` + "\n":             `it's \n "`,
	} {
		s.Expect(t, stream, nil, want)
	}
}

func TestProtocolErrors(t *testing.T) {
	s := subject(resp.Codec{MaxFrame: 100})
	for want, streams := range map[string][]string{
		"invalid multibulk length":     {"*\r\n", "*a\r\n", "*+1\r\n", "*01\r\n", "*-0\r\n", "*2147483648\r\n", "*" + strings.Repeat("1", 21)},
		"invalid bulk length":          {"*1\r\n$-1\r\n", "*1\r\n$ 1\r\n", "*1\r\n$00\r\n", "*1\r\n$9223372036854775808\r\n"},
		"expected '$', got ':'":        {"*1\r\n:1\r\n"},
		"unbalanced quotes in request": {"\"a\n", "'a\n", "\"a\"b\n", "\"a\\\"\n", "\"a\\\n"},
	} {
		for _, stream := range streams {
			if err := s.Check(t, []byte(stream), 1).Err; !errors.Is(err, codec.ErrMalformed) || err.Error() != "Protocol error: "+want {
				t.Errorf("%q gave %v, want %s", stream, err, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	s := subject(resp.Codec{MaxFrame: 18, MaxArgs: 2})
	s.Expect(t, multibulk(t, "a", "b"), nil, "a|b")
	s.Expect(t, strings.Repeat("a", 17)+"\n", nil, strings.Repeat("a", 17))
	for _, stream := range []string{"*2\r\n$1\r\na\r\n$2\r\n", "*3\r\n", "a b c\n", strings.Repeat("a", 18), "*1\r\n$9223372036854775807\r\n"} {
		s.Expect(t, stream, codec.ErrTooLong)
	}

	s = subject(resp.Codec{})
	s.MaxHeld = 64 << 10
	for _, stream := range []string{"*1048577\r\n", "*1\r\n$67108864\r\n", strings.Repeat("a", 64<<10)} {
		s.Expect(t, stream, codec.ErrTooLong)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s.Expect(t, "*1048576\r\n$60000000\r\n", io.ErrUnexpectedEOF)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("a header alone cost %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestUnfinishedDatagramLeavesNothingBehind(t *testing.T) {
	for _, first := range []string{"a long inline command", "*2\r\n$3\r\nGET\r\n"} {
		var c resp.Codec
		_, took, _ := c.Decode([]byte(first), true)
		if cmd, _, err := c.Decode([]byte("PING\n"), true); took != 0 || err != nil || cmd.Len() != 1 || string(cmd.Name) != "PING" {
			t.Errorf("after %q: %q, %v", first, cmd.Name, err)
		}
	}
}

func TestNameAndClone(t *testing.T) {
	for _, name := range []string{"GET", "gEt", strings.Repeat("long", 100)} {
		var c resp.Codec
		in := []byte(multibulk(t, name, "key"))
		cmd, _, err := c.Decode(in, false)
		testkit.Must(t, err)
		cmd = cmd.Clone()
		clear(in)
		_, _, err = c.Decode([]byte("other command\n"), false)
		testkit.Must(t, err)
		for _, cmd := range []resp.Command{cmd, resp.NewCommand(name, "key")} {
			if string(cmd.Name) != strings.ToUpper(name) || subject(c).Text(cmd) != name+"|key" {
				t.Errorf("%s became %s, %s", name, cmd.Name, subject(c).Text(cmd))
			}
		}
	}
}

func TestAnySplitAndRoundTrip(t *testing.T) {
	for seed := range uint64(500) {
		r := codectest.Random(seed)
		var stream string
		var want []string
		for range r.IntN(4) {
			args := make([]string, 1+r.IntN(12))
			for i := range args {
				args[i] = string(codectest.Bytes(r, r.IntN(1<<r.IntN(8)), alphabet))
			}
			want = append(want, strings.Join(args, "|"))
			stream += []string{multibulk(t, args...), inline(args...)}[r.IntN(2)]
		}
		subject(resp.Codec{MaxFrame: 8 << 10}).Expect(t, stream, nil, want...)
		s := subject(resp.Codec{MaxFrame: 1 + r.IntN(500), MaxArgs: r.IntN(14)})
		s.Check(t, codectest.Damage(r, []byte(stream), alphabet), seed)
		s.Check(t, codectest.Bytes(r, r.IntN(40), alphabet), seed)
	}
}

// A codec that has seen a command takes a shortcut through the next whole one,
// and must read it as it would in pieces.
func TestWholeCommandsReadAsSplitOnes(t *testing.T) {
	first := multibulk(t, "a", "b")
	s := subject(resp.Codec{MaxFrame: 1100})
	for _, size := range []int{0, 1, 9, 10, 99, 100, 999, 1000} {
		arg := strings.Repeat("1", size)
		second := multibulk(t, "c", arg)
		s.Expect(t, first+second, nil, "a|b", "c|"+arg)
		subject(resp.Codec{MaxFrame: len(second) - 1}).Expect(t, "a b\n"+second, codec.ErrTooLong, "a|b")
		for i := range len(second) - size {
			for _, b := range []byte("/019:\r$*") {
				stream := []byte(first + second + first)
				stream[len(first)+i] = b
				s.Check(t, stream, 1)
			}
		}
	}
	subject(resp.Codec{MaxFrame: 100, MaxArgs: 3}).Expect(t, multibulk(t, "a", "b", "c")+multibulk(t, "a", "b", "c", "d"), codec.ErrTooLong, "a|b|c")
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(multibulk(f, "set", "key", "a longer value")+"*0\r\n"), uint8(200), uint8(0))
	f.Add([]byte(`set "a\x41\n" 'b\''`+"\r\n"), uint8(30), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, maxFrame, maxArgs uint8) {
		s := subject(resp.Codec{MaxFrame: 1 + int(maxFrame), MaxArgs: int(maxArgs)})
		for _, cmd := range s.Check(t, stream, uint64(maxFrame)).Messages {
			subject(resp.Codec{MaxFrame: 8 << 10}).Expect(t, multibulk(t, strings.Split(cmd, "|")...), nil, cmd)
		}
	})
}

func FuzzParseInt(f *testing.F) {
	for _, seed := range []string{"", "-", "0", "-0", "+1", "01", "9223372036854775808", "18446744073709551617", strconv.Itoa(math.MinInt)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, _ := strconv.ParseInt(text, 10, 64)
		if got, ok := resp.ParseInt([]byte(text)); ok != (strconv.FormatInt(want, 10) == text) || ok && got != want {
			t.Errorf("%q gave %d, %v", text, got, ok)
		}
	})
}

func TestLinear(t *testing.T) {
	for name, frame := range map[string]string{
		"one argument":   multibulk(t, "set", strings.Repeat("a", 256<<10)),
		"many arguments": "*40000\r\n" + strings.Repeat("$1\r\na\r\n", 40000),
		"inline":         strings.Repeat("a ", 30000) + "\n",
	} {
		t.Run(name, func(t *testing.T) { codectest.Linear(t, new(resp.Codec), []byte(frame)) })
	}
}

func TestDecodeDoesNotAllocate(t *testing.T) {
	for _, frame := range []string{multibulk(t, "set", "key", strings.Repeat("v", 200)), inline("set", "key", "value")} {
		codectest.DecodesFree(t, new(resp.Codec), []byte(frame))
	}
}
