package resp_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/resp"
)

const replyAlphabet = "+-:$*_#,(!=%~>|?t012\r\n\r\n"

// crlf lets a test write ; for a line ending.
var crlf = strings.NewReplacer(";", "\r\n").Replace

// replies shows a reply as its accessors see it.
func replies(c resp.ClientCodec) codectest.Subject[resp.Reply] {
	return codectest.Subject[resp.Reply]{
		New:     func() codectest.Decoder[resp.Reply] { return new(c) },
		Text:    show,
		MaxHeld: cmp.Or(c.MaxFrame, 1<<30),
	}
}

func pooled() (c resp.ClientCodec) {
	c.Pooled()
	return c
}

func show(r resp.Reply) string {
	var parts []string
	if n, ok := r.Int(); ok {
		parts = append(parts, fmt.Sprint(n))
	}
	if b := r.Bytes(); b != nil {
		parts = append(parts, string(b))
	}
	for element := range r.Elements() {
		parts = append(parts, show(element))
	}
	return r.Kind().String() + "(" + strings.Join(parts, " ") + ")"
}

func decode(t testing.TB, frame string) resp.Reply {
	t.Helper()
	r, n, err := new(resp.ClientCodec).Decode([]byte(frame), false)
	if n != len(frame) || err != nil {
		t.Fatalf("took %d bytes of %.100q: %v", n, frame, err)
	}
	return r
}

func encode(t testing.TB, version int, r resp.Reply) string {
	t.Helper()
	out, err := new(resp.Codec).Encode(nil, resp.Protocol(version).Then(r))
	testkit.Must(t, err)
	return string(out)
}

func TestDecodedReplies(t *testing.T) {
	for _, test := range []struct {
		frame, shown string
		resp2, resp3 string // where they differ from the frame
	}{
		{frame: "+OK;", shown: "simple string(OK)"},
		{frame: "+OKAY;", shown: "simple string(OKAY)"},
		{frame: "+;", shown: "simple string()"},
		{frame: "-ERR no;", shown: "error(ERR no)"},
		{frame: ":-9223372036854775808;", shown: "integer(-9223372036854775808)"},
		{frame: ":+07;", shown: "integer(7)"},
		{frame: "$0;;", shown: "bulk string()"},
		{frame: "$5;$-1;;", shown: "bulk string($-1;)"},
		{frame: "$-1;", shown: "null()", resp3: "_;"},
		{frame: "*-1;", shown: "null()", resp3: "_;"},
		{frame: "*0;", shown: "array()"},
		{frame: "*3;$-1;*1;*-1;$3;_;;", shown: "array(null() array(null()) bulk string(_;))", resp3: "*3;_;*1;_;$3;_;;"},
		{frame: "_;", shown: "null()", resp2: "$-1;"},
		{frame: "#t;", shown: "boolean(1)", resp2: ":1;"},
		{frame: "#f;", shown: "boolean(0)", resp2: ":0;"},
		{frame: ",1.10e+3;", shown: "double(1.10e+3)", resp2: "$7;1.10e+3;"},
		{frame: ",-nan;", shown: "double(-nan)", resp2: "$4;-nan;"},
		{frame: "(123456789012345678901234567890;", shown: "big number(123456789012345678901234567890)", resp2: "$30;123456789012345678901234567890;"},
		{frame: "!8;ERR a;b;", shown: "error(ERR a;b)", resp2: "-ERR a  b;"},
		{frame: "=6;mkd:hi;", shown: "verbatim string(hi)", resp2: "$2;hi;"},
		{frame: "%2;+a;:1;+b;~1;_;", shown: "map(simple string(a) integer(1) simple string(b) set(null()))", resp2: "*4;+a;:1;+b;*1;$-1;"},
		{frame: ">2;+a;:1;", shown: "push(simple string(a) integer(1))", resp2: "*2;+a;:1;"},
		{frame: "|1;+a;*1;:1;:2;", shown: "integer(2)", resp2: ":2;"},
		{frame: "|0;|1;|1;+a;+b;+c;+d;-ERR;", shown: "error(ERR)", resp2: "-ERR;"},
		{frame: "*2;|1;+a;+b;:1;|1;+c;+d;:2;", shown: "array(integer(1) integer(2))", resp2: "*2;:1;:2;"},
		{frame: "*2;_;*-1;", shown: "array(null() null())", resp2: "*2;$-1;*-1;", resp3: "*2;_;_;"},
	} {
		frame := crlf(test.frame)
		replies(resp.ClientCodec{}).Expect(t, frame+frame, nil, crlf(test.shown), crlf(test.shown))
		codectest.DecodesFree(t, new(resp.ClientCodec), []byte(frame))
		r := decode(t, frame)
		for version, want := range map[int]string{2: test.resp2, 3: test.resp3} {
			var c resp.Codec
			out, _ := c.Encode(nil, resp.Protocol(version))
			codectest.NoAllocs(t, func() { out, _ = c.Encode(out[:0], r) })
			if want = crlf(cmp.Or(want, test.frame)); string(out) != want {
				t.Errorf("%q in RESP%d is %q, want %q", frame, version, out, want)
			}
		}
	}
}

func TestGarbage(t *testing.T) {
	for want, streams := range map[string][]string{
		`cannot begin with "H"`: {"HTTP/1.1 400 Bad Request;", "*2;:1;H"},
		"has a CR or an LF":     {"+a\n", "+\n", "-a\rb;", ",1\r;"},
		"is not a RESP value": {
			":;", ":1a;", ":1\n", ":\n", ":1_0;", ":9223372036854775808;", ":" + strings.Repeat("1", 22), "#;", "#true;", "_0;",
			"$;", "$-2;", "$01;", "*-2;", "%-1;", "!-1;", "=3;", "*x;",
		},
		"streamed types":              {"$?;", "*?;", "%?;"},
		"does not end after the 1 by": {"$1;ab;", "$1;a\rb"},
		"begin with its format":       {"=4;text;"},
	} {
		for _, stream := range streams {
			got := replies(resp.ClientCodec{}).Check(t, []byte(crlf(stream)), 1)
			if len(got.Messages) > 0 || !errors.Is(got.Err, codec.ErrMalformed) || !strings.Contains(got.Err.Error(), want) {
				t.Errorf("%q gave %q, %v; want %s", stream, got.Messages, got.Err, want)
			}
		}
	}
}

func TestReplyLimits(t *testing.T) {
	s := replies(resp.ClientCodec{MaxFrame: 16, MaxDepth: 2})
	for _, frame := range []string{"$9;123456789;", "+1234567890123;", "*4;_;_;_;_;", "*1;*1;*0;"} {
		s.Expect(t, crlf(frame), nil, show(decode(t, crlf(frame))))
	}
	for _, stream := range []string{"$10;", "+123456789012345", "*5;", "%3;", "|2;", "*1;*1;*1;", "*9223372036854775807;", "%9223372036854775807;"} {
		s.Expect(t, crlf(stream), codec.ErrTooLong)
	}
	replies(resp.ClientCodec{MaxFrame: 4}).Expect(t, "+OK\r\n", codec.ErrTooLong)

	s = replies(resp.ClientCodec{})
	s.Expect(t, strings.Repeat("*1\r\n", 10001), codec.ErrTooLong)
	decode(t, strings.Repeat("*1\r\n", 10000)+":1\r\n")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s.Expect(t, "*1000000\r\n$536870912\r\n", io.ErrUnexpectedEOF)
	runtime.ReadMemStats(&after)
	if cost := after.TotalAlloc - before.TotalAlloc; cost > 1<<20 {
		t.Errorf("a header alone cost %d bytes", cost)
	}
}

func TestPushesAreNotAPooledCallsReply(t *testing.T) {
	stream := crlf(">1;+a;:1;|1;+k;+v;>1;+b;:2;")
	replies(resp.ClientCodec{}).Expect(t, stream, nil, "push(simple string(a))", "integer(1)", "push(simple string(b))", "integer(2)")
	replies(pooled()).Expect(t, stream, nil, "integer(1)", "integer(2)")

	nested := crlf("*1;>1;+a;") // as from a SUBSCRIBE in a transaction
	replies(resp.ClientCodec{}).Expect(t, nested, nil, "array(push(simple string(a)))")
	replies(pooled()).Expect(t, nested, codec.ErrMalformed)
}

func TestPooledCommandsGetOneReply(t *testing.T) {
	for line, refused := range map[string]bool{
		"SUBSCRIBE a": true, "psubscribe a": true, "SSubscribe a": true, "UNSUBSCRIBE": true, "PUNSUBSCRIBE": true, "SUNSUBSCRIBE": true,
		"MONITOR": true, "SYNC": true, "PSYNC ? -1": true, "REPLCONF ACK 0": true, "client reply off": true, "SCRIPT DEBUG yes": true,
		"MULTI": true, "QUIT": true, "RESET": true,
		"GET SUBSCRIBE": false, "CLIENT": false, "CLIENT ID": false, "SCRIPT LOAD x": false, "PUBLISH a b": false, "GEORADIUSBYMEMBER_RO": false,
	} {
		words := strings.Fields(line)
		cmd := resp.NewCommand(words[0], words[1:]...)
		cmd.Name = []byte("GET") // which is only for routes
		c := pooled()
		if out, err := c.Encode(nil, cmd); errors.Is(err, resp.ErrNotPoolable) != refused || (len(out) == 0) != refused {
			t.Errorf("%s: %q, %v", line, out, err)
		}
		if _, err := new(resp.ClientCodec).Encode(nil, cmd); err != nil {
			t.Errorf("%s, with no pool: %v", line, err)
		}
	}
}

func TestCommandsAreWrittenAsMultibulks(t *testing.T) {
	many := strings.Fields(strings.Repeat("a ", 120))
	for frame, args := range map[string][]string{
		multibulk(t, "get", "a\r\n"): {"get", "a\r\n"},
		multibulk(t, "", ""):         {"", ""},
		multibulk(t, many...):        many,
		"set k 'a b'\r\n":            {"set", "k", "a b"},
		" get k\n":                   {"get", "k"},
		`"*1\r\n" x` + "\r\n":        {"*1\r\n", "x"},
		"*1\r?$1\r\na\r\n":           {"a"},
		"*1\r\n$1\r?a\r\n":           {"a"},
		"*1\r\n$1\r\na?\n":           {"a"},
		"*1\r\n$1\r\na\r?":           {"a"},
	} {
		read, _, err := new(resp.Codec).Decode([]byte(frame), false)
		testkit.Must(t, err)
		for _, cmd := range []resp.Command{read, read.Clone(), resp.NewCommand(args[0], args[1:]...)} {
			c := pooled()
			var out []byte
			codectest.NoAllocs(t, func() { out, err = c.Encode(out[:0], cmd) })
			if string(out) != multibulk(t, args...) || err != nil {
				t.Errorf("%q was written as %q, %v", frame, out, err)
			}
		}
	}
	if out, err := new(resp.ClientCodec).Encode(nil, resp.Command{}); !errors.Is(err, codec.ErrMalformed) {
		t.Errorf("a command with no name, which gets no reply, was written as %q, %v", out, err)
	}
}

// randomReply returns a whole value, whose aggregates are joined flat or nested.
func randomReply(r *rand.Rand, depth int) []resp.Reply {
	text := string(codectest.Bytes(r, r.IntN(1<<r.IntN(8)), replyAlphabet))
	line := strings.NewReplacer("\r", "", "\n", "").Replace(text)
	if depth == 0 || r.IntN(2) == 0 {
		return []resp.Reply{[]resp.Reply{
			resp.OK(), resp.Simple(line), resp.Error(line), resp.Int(r.Int64() >> r.IntN(64)), resp.Bulk([]byte(text)), resp.BulkString(text),
			resp.Verbatim(text), resp.Double(r.NormFloat64()), resp.Bool(r.IntN(2) == 0), resp.Null(),
		}[r.IntN(10)]}
	}
	pairs := r.IntN(3)
	parts := []resp.Reply{[]resp.Reply{resp.Array(2 * pairs), resp.Set(2 * pairs), resp.Map(pairs), resp.Push(2 * pairs)}[r.IntN(4)]}
	for range 2 * pairs {
		parts = append(parts, randomReply(r, depth-1)...)
	}
	if r.IntN(2) == 0 {
		return []resp.Reply{parts[0].Then(parts[1:]...)}
	}
	return parts
}

// A decoded reply must read, and be written in either version, as the one that was sent.
func TestRepliesSurviveAnySplit(t *testing.T) {
	for seed := range uint64(500) {
		r := codectest.Random(seed)
		parts := randomReply(r, 3)
		made := parts[0].Then(parts[1:]...)
		in2, in3 := encode(t, 2, made), encode(t, 3, made)
		replies(resp.ClientCodec{}).Expect(t, in3+in2, nil, show(made), show(decode(t, in2)))
		if read := decode(t, in3); encode(t, 2, read) != in2 || encode(t, 3, read) != in3 {
			t.Fatalf("%q became %q and %q", in3, encode(t, 2, read), encode(t, 3, read))
		}
		checkStream(t, codectest.Damage(r, []byte(in3+in2), replyAlphabet), 1+r.IntN(500), r.IntN(4))
		checkStream(t, codectest.Bytes(r, r.IntN(40), replyAlphabet), 100, 0)
	}
}

// checkStream also checks that whatever is accepted is written as exactly one reply,
// with the same elements, and to a RESP2 client with only the types that it knows.
func checkStream(t *testing.T, stream []byte, maxFrame, maxDepth int) {
	s := replies(resp.ClientCodec{MaxFrame: maxFrame, MaxDepth: maxDepth})
	s.Text = func(r resp.Reply) string {
		in2, in3 := encode(t, 2, r), encode(t, 3, r)
		if show(decode(t, in3)) != show(r) || !isRESP2(decode(t, in2)) || count(decode(t, in2)) != count(r) {
			t.Fatalf("%s in %q became %q and %q", show(r), stream, in2, in3)
		}
		return in3
	}
	s.Check(t, stream, uint64(maxFrame))
}

func isRESP2(r resp.Reply) bool {
	ok := r.IsNull() || strings.Contains("+-:$*", r.String()[:1])
	for element := range r.Elements() {
		ok = ok && isRESP2(element)
	}
	return ok
}

func count(r resp.Reply) int {
	n := 1
	for element := range r.Elements() {
		n += count(element)
	}
	return n
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte(crlf("+OK;-ERR a;:1;*2;$1;a;$-1;*-1;")), uint8(200), uint8(0))
	f.Add([]byte(crlf("|1;+a;_;%1;#t;~2;,1.5;(1;>2;=5;txt:a;!1;a;")), uint8(60), uint8(2))
	f.Fuzz(func(t *testing.T, stream []byte, maxFrame, maxDepth uint8) {
		checkStream(t, stream, 1+int(maxFrame), int(maxDepth))
	})
}

// Whatever the server's codec accepts must reach the next server as the same command.
func FuzzForwardedCommand(f *testing.F) {
	f.Add([]byte(multibulk(f, "set", "key", "value")))
	f.Add([]byte(`"*1" 'b'` + "\r\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		cmd, n, err := new(resp.Codec).Decode(stream, true)
		if n == 0 || err != nil {
			return
		}
		var args []string
		for arg := range cmd.Args(0) {
			args = append(args, string(arg))
		}
		if out, err := new(resp.ClientCodec).Encode(nil, cmd); string(out) != multibulk(t, args...) || err != nil {
			t.Errorf("%q was written as %q, %v", args, out, err)
		}
	})
}

func TestRepliesAreReadInLinearTime(t *testing.T) {
	long := strings.Repeat("a", 128<<10)
	for name, frame := range map[string]string{
		"a bulk":        fmt.Sprintf("$%d;%s;", len(long), long),
		"a line":        "+" + long + ";",
		"many elements": "%10000;" + strings.Repeat("$1;a;|1;+b;_;:1;", 10000),
		"deep":          strings.Repeat("*2;:1;", 9000) + "_;",
	} {
		t.Run(name, func(t *testing.T) { codectest.Linear(t, new(resp.ClientCodec), []byte(crlf(frame))) })
	}
}
