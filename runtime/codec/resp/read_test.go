package resp_test

import (
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec/resp"
)

func TestErrAndIsNull(t *testing.T) {
	for _, r := range []resp.Reply{resp.Error("ERR a"), decode(t, crlf("-ERR a;")), decode(t, crlf("!5;ERR a;")), decode(t, crlf("|0;-ERR a;"))} {
		if err := r.Err(); err == nil || err.Error() != "ERR a" || r.IsNull() {
			t.Errorf("%q: %v", r, err)
		}
	}
	for _, r := range []resp.Reply{{}, resp.NullArray(), decode(t, crlf("_;")), decode(t, crlf("$-1;")), decode(t, crlf("*-1;"))} {
		if !r.IsNull() || r.Err() != nil || r.Bytes() != nil {
			t.Errorf("%q is not null", r)
		}
	}
}

func TestElementsOfJoinedReplies(t *testing.T) {
	one := resp.Int(1)
	for want, r := range map[string]resp.Reply{
		"array()":                             resp.Array(2),
		"array(set(integer(1)))":              resp.Array(2).Then(resp.Set(2), one),
		"array(integer(1))":                   resp.Array(1).Then(one, one),
		"integer(1)":                          one.Then(one),
		"null()":                              resp.Protocol(3),
		"set(integer(1))":                     resp.Protocol(3).Then(resp.Set(1), one),
		"array(array(integer(2)) integer(1))": resp.Array(2).Then(decode(t, crlf("*1;:2;")), one),
	} {
		if got := show(r); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestElementsAreRepliesOfTheirOwn(t *testing.T) {
	elements := slices.Collect(decode(t, crlf("*3;%1;#t;_;*-1;|1;+a;+b;:1;")).Elements())
	r := resp.Array(3).Then(elements[2], elements[1], elements[0])
	for version, want := range map[int]string{2: "*3;:1;*-1;*2;:1;$-1;", 3: "*3;|1;+a;+b;:1;_;%1;#t;_;"} {
		if got := encode(t, version, r); got != crlf(want) {
			t.Errorf("RESP%d: %q", version, got)
		}
	}
}

func TestDecodedReplyIsBorrowedUntilCloned(t *testing.T) {
	in := []byte(crlf("*2;$1;a;:7;"))
	r, _, err := new(resp.ClientCodec).Decode(in, false)
	testkit.Must(t, err)
	codectest.NoAllocs(t, func() {
		for element := range r.Elements() {
			element.Int()
			element.Bytes()
		}
	})
	clone := r.Clone()
	in[8] = 'b'
	if show(r) != "array(bulk string(b) integer(7))" || show(clone) != "array(bulk string(a) integer(7))" {
		t.Errorf("the reply is %s, and its clone %s", show(r), show(clone))
	}
}

func TestReplyFitsTheRegisters(t *testing.T) {
	if size := unsafe.Sizeof(resp.Reply{}); size > 64 {
		t.Errorf("a Reply has %d bytes", size)
	}
}

func ExampleReply_Elements() {
	var c resp.ClientCodec
	reply, _, _ := c.Decode([]byte("*2\r\n$3\r\nann\r\n$-1\r\n"), false)
	for value := range reply.Elements() {
		fmt.Printf("%v %q\n", value.Kind(), value.Bytes())
	}
	// Output:
	// bulk string "ann"
	// null ""
}
