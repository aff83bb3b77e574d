//go:build !race

package http_test

import (
	"io"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func TestARequestDoesNotAllocate(t *testing.T) {
	stream := parts(part(http1.First, "a", "Cache-Control", "no-store", "Connection", "keep-alive"), part(http1.Last, "b"))
	s := listen(t, &fixture.Hooks{Route: func(c fixture.Conn, _ http1.Request) error {
		_ = c.Write(stream[0])
		return c.Write(stream[1])
	}})
	const date = len("Date: Sat, 01 Jan 2000 00:00:00 GMT\r\n")
	ok := func(text string) int { return len("HTTP/1.1 200 OK\r\n"+sized(len(text))+"\r\n\r\n"+text) + date }
	for name, x := range map[string]struct {
		input string
		size  int
	}{
		"small":       {getHello, ok("hello")},
		"pipelined":   {strings.Repeat(getHello, 16), 16 * ok("hello")},
		"and a part":  {getHello[5:] + getHello[:5], ok("hello")},
		"with a body": {post("/echo", xs(1000), "Connection: TE, keep-alive"), ok(xs(1000))},
		"looked into": {request("GET /users/7/files/.git/a?p=1&q=2", "Accept: a, b"), ok(".git/a")},
		"streamed": {getHook, date + len("HTTP/1.1 200 OK\r\nCache-Control: no-store\r\nConnection: keep-alive\r\n"+
			chunked+"\r\n\r\n"+chunks("a", "b"))},
	} {
		c, input, reply := testkit.Dial(t, s.WebAddr()), []byte(x.input), make([]byte, x.size)
		if name == "and a part" {
			c.Send(getHello[:5])
		}
		allocations := testing.AllocsPerRun(300, func() {
			_, err := c.Write(input)
			if err == nil {
				_, err = io.ReadFull(c.Conn, reply)
			}
			if err != nil || string(reply[:12]) != "HTTP/1.1 200" {
				t.Fatalf("%s: %q, %v", name, reply, err)
			}
		})
		if c.Reset(); allocations != 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}
