package resp_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/resp"
)

func TestReplies(t *testing.T) {
	for _, test := range []struct {
		reply        resp.Reply
		resp2, resp3 string // with | for CRLF; resp3 only if it differs
	}{
		{resp.OK(), "+OK|", ""},
		{resp.Simple("a\r\n+b"), "+a  +b|", ""},
		{resp.Error("ERR a\nb"), "-ERR a b|", ""},
		{resp.Int(9), ":9|", ""},
		{resp.Int(10), ":10|", ""},
		{resp.Int(math.MinInt64), ":-9223372036854775808|", ""},
		{resp.Bulk(nil), "$0||", ""},
		{resp.Bulk([]byte("a\r\n")), "$3|a||", ""},
		{resp.BulkString("hi"), "$2|hi|", ""},
		{resp.Verbatim("hi"), "$2|hi|", "=6|txt:hi|"},
		{resp.Double(1.5), "$3|1.5|", ",1.5|"},
		{resp.Double(1e15), "$16|1000000000000000|", ",1000000000000000|"},
		{resp.Double(1e100), "$6|1e+100|", ",1e+100|"},
		{resp.Double(math.Inf(1)), "$3|inf|", ",inf|"},
		{resp.Double(math.Inf(-1)), "$4|-inf|", ",-inf|"},
		{resp.Double(math.NaN()), "$3|nan|", ",nan|"},
		{resp.Bool(true), ":1|", "#t|"},
		{resp.Bool(false), ":0|", "#f|"},
		{resp.Null(), "$-1|", "_|"},
		{resp.NullArray(), "*-1|", "_|"},
		{resp.Array(0), "*0|", ""},
		{resp.Map(6), "*12|", "%6|"},
		{resp.Set(2), "*2|", "~2|"},
		{resp.Push(3), "*3|", ">3|"},
		{resp.Array(2).Then(resp.Set(1).Then(resp.Int(1))).Then(resp.Null()), "*2|*1|:1|$-1|", "*2|~1|:1|_|"},
	} {
		var c resp.Codec
		var out []byte
		for version, want := range map[int]string{2: test.resp2, 3: cmp.Or(test.resp3, test.resp2)} {
			codectest.NoAllocs(t, func() {
				out, _ = c.Encode(out[:0], resp.Protocol(version))
				out, _ = c.Encode(out, test.reply)
			})
			if want = strings.ReplaceAll(want, "|", "\r\n"); string(out) != want {
				t.Errorf("RESP%d: %q, want %q", version, out, want)
			}
		}
	}
}

func TestBadReplies(t *testing.T) {
	var c resp.Codec
	for i, reply := range []resp.Reply{resp.Array(-1), resp.Protocol(4), resp.Protocol(3).Then(resp.Map(-1), resp.OK())} {
		if out, err := c.Encode(nil, reply); !errors.Is(err, codec.ErrMalformed) {
			t.Errorf("reply %d was written as %q, %v", i, out, err)
		}
	}
	if out, _ := c.Encode(nil, resp.Null()); string(out) != "$-1\r\n" {
		t.Errorf("a reply that was refused changed the protocol: %q", out)
	}
}

func TestReplyClone(t *testing.T) {
	b := []byte("a")
	reply := resp.Bulk(b).Then(resp.Bulk(b)).Clone()
	if clear(b); reply.String() != "$1\r\na\r\n$1\r\na\r\n" {
		t.Errorf("the clone is %q", reply)
	}
}

func ExampleCodec_Decode() {
	var c resp.Codec
	cmd, _, _ := c.Decode([]byte("set greeting \"hello world\"\r\n"), false)
	fmt.Printf("%s, %d, %s\n", cmd.Name, cmd.Len(), cmd.Arg(2))
	// Output: SET, 3, hello world
}

func ExampleReply_Then() {
	reply := resp.Map(1).Then(resp.BulkString("hits"), resp.Int(7))
	fmt.Printf("%q\n", reply)
	// Output: "%1\r\n$4\r\nhits\r\n:7\r\n"
}
