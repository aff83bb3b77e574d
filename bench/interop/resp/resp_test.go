//go:build interop

package resp

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

func startRedis(t *testing.T) net.Addr {
	addr := rig.FreeAddr(t)
	rig.Redis(t, addr, "--enable-debug-command", "yes")
	return addr
}

// A client is the codec of a pool, on a connection to Redis.
type client struct {
	t     *testing.T
	conn  *testkit.Client
	codec resp.ClientCodec
	in    []byte
}

func dial(t *testing.T, addr net.Addr, version int) *client {
	c := &client{t: t, conn: testkit.Dial(t, addr)}
	c.codec.Pooled()
	c.ask("HELLO", fmt.Sprint(version))
	return c
}

// ask returns a reply, and the bytes that it came as.
func (c *client) ask(args ...string) (resp.Reply, string) {
	c.t.Helper()
	out, err := c.codec.Encode(nil, resp.NewCommand(args[0], args[1:]...))
	testkit.Must(c.t, err)
	c.conn.Send(string(out))
	for piece := make([]byte, 64<<10); ; {
		reply, n, err := c.codec.Decode(c.in, false)
		frame := c.in[:n]
		c.in = c.in[n:]
		if errors.Is(err, loop.Drop) {
			continue
		}
		testkit.Must(c.t, err)
		if n > 0 {
			return reply, string(frame)
		}
		n, err = c.conn.Read(piece)
		testkit.Must(c.t, err)
		c.in = append(c.in, piece[:n]...)
	}
}

func encode(t *testing.T, version int, r resp.Reply) string {
	out, err := new(resp.Codec).Encode(nil, resp.Protocol(version).Then(r))
	testkit.Must(t, err)
	return string(out)
}

func TestRepliesAreConvertedAsRedisWritesThem(t *testing.T) {
	addr := startRedis(t)
	two, three := dial(t, addr, 2), dial(t, addr, 3)
	for _, line := range []string{"HSET h a 1 b 2", "SADD s 1 2", "ZADD z 1.5 a inf b", "XADD x 1-1 a b", "SETRANGE big 10000000 x"} {
		two.ask(strings.Fields(line)...)
	}
	var commands [][]string
	for line := range strings.SplitSeq("GET none; GET big; GET h; MGET none h; HGETALL h; SMEMBERS s; ZMSCORE z a b c; XINFO STREAM x FULL; COMMAND; COMMAND DOCS; LATENCY DOCTOR; nope", ";") {
		commands = append(commands, strings.Fields(line))
	}
	for name := range strings.FieldsSeq("string integer double bignum null array set map attrib verbatim true false") {
		commands = append(commands, []string{"DEBUG", "PROTOCOL", name})
	}
	for _, script := range []string{
		"local a = {}; a[1] = a; return a", // as deep as Redis goes
		"return {double = 0/0}", "return {big_number = 'not a number'}", "return {verbatim_string = {format = 'a', string = ''}}",
		"return {ok = string.rep('a\\r\\n', 100000)}", "error({err = 'a\\nb'})",
	} {
		commands = append(commands, []string{"EVAL", script, "0"})
	}
	for _, command := range commands {
		var reply2, reply3 resp.Reply
		var frame2, frame3 string
		testkit.Eventually(t, "Redis to keep one order", func() bool { // which changes while it rehashes a table
			_, before := two.ask(command...)
			reply3, frame3 = three.ask(command...)
			reply2, frame2 = two.ask(command...)
			return frame2 == before
		})
		if encode(t, 2, reply2) != frame2 || encode(t, 3, reply3) != frame3 {
			t.Errorf("%s: the reply changed in its own version", command)
		}
		if got := encode(t, 2, reply3); got != frame2 {
			t.Errorf("%s: RESP3 became %.200q, and Redis sent %.200q", command, got, frame2)
		}
	}
	for _, line := range []string{"GET none", "MGET none big", "LPOP none 1"} {
		reply, _ := two.ask(strings.Fields(line)...)
		if _, want := three.ask(strings.Fields(line)...); encode(t, 3, reply) != want {
			t.Errorf("%s: RESP2 became %.200q, and Redis sent %.200q", line, encode(t, 3, reply), want)
		}
	}
}

func TestInvalidationsAreNotReplies(t *testing.T) {
	c := dial(t, startRedis(t), 3)
	c.ask("CLIENT", "TRACKING", "ON")
	for want := range int64(100) {
		c.ask("GET", "n")
		reply, frame := c.ask("INCR", "n") // which draws a push
		if n, _ := reply.Int(); n != want+1 {
			t.Fatalf("got %q, want %d", frame, want+1)
		}
	}
}

func TestEveryCommandThatAPoolTakesHasOneReply(t *testing.T) {
	addr := startRedis(t)
	names, _ := dial(t, addr, 2).ask("COMMAND", "LIST")
	for name := range names.Elements() {
		words := strings.Split(string(name.Bytes()), "|")
		switch words[0] {
		case "shutdown", "failover", "replicaof", "slaveof", "migrate", "bgsave", "bgrewriteaof": // which reach beyond the test
			continue
		}
		for _, args := range [][]string{words, append(words, "a", "b")} {
			c := dial(t, addr, 3)
			if _, err := c.codec.Encode(nil, resp.NewCommand(args[0], args[1:]...)); !errors.Is(err, resp.ErrNotPoolable) {
				c.ask(args...)
				if reply, frame := c.ask("ECHO", "mine"); string(reply.Bytes()) != "mine" {
					t.Errorf("after %s, the next command got %.100q", args, frame)
				}
			}
			testkit.Must(t, c.conn.Close())
		}
	}
}
