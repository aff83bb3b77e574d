package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/generated/kv"
	"github.com/loopgen/loopgen/internal/testkit"
)

var (
	syntax     = failure("syntax error")
	notInteger = failure("value is not an integer or out of range")
)

func TestCommands(t *testing.T) {
	for name, script := range map[string][]struct{ command, reply string }{
		"connection": {
			{"PING", pong}, {"pInG hi", bulk("hi")}, {"echo hi", bulk("hi")},
			{"PING a b", failure("wrong number of arguments for 'ping' command")},
			{"SELECT 0", ok}, {"SELECT 1", failure("DB index is out of range")}, {"SELECT x", notInteger},
			{"nope a b", failure("unknown command 'nope', with args beginning with: 'a' 'b' ")},
		},
		"SET and GET": {
			{"GET k", null}, {"SET k value", ok}, {"GET k", bulk("value")}, {"GET K", null},
			{"SET k v", ok}, {"GET k", bulk("v")}, {"SET k a-much-longer-value", ok}, {"GET k", bulk("a-much-longer-value")},
		},
		"SET with conditions": {
			{"SET k 1 XX", null}, {"GET k", null}, {"SET k 2 nx", ok}, {"SET k 3 NX", null}, {"GET k", bulk("2")},
			{"SET k 4 XX", ok}, {"SET k 5 GET", bulk("4")}, {"SET k 6 NX GET", bulk("5")}, {"GET k", bulk("5")},
		},
		"bad SET changes nothing": {
			{"SET k v NX XX", syntax}, {"SET k v EX", syntax}, {"SET k v EX 1 PX 1", syntax}, {"SET k v EX 1 KEEPTTL", syntax},
			{"SET k v what", syntax}, {"SET k v EX 1.5", notInteger},
			{"SET k v PX 0", failure("invalid expire time in 'set' command")},
			{"SET k v EX 9223372036854775807", failure("invalid expire time in 'set' command")},
			{"DBSIZE", integer(0)},
		},
		"several keys": {
			{"SET a 1", ok}, {"SET b 2", ok}, {"DBSIZE", integer(2)},
			{"MGET a x b a", "*4\r\n" + bulk("1") + null + bulk("2") + bulk("1")},
			{"EXISTS a x b a", integer(3)}, {"DEL a x a", integer(1)}, {"EXISTS a", integer(0)}, {"DBSIZE", integer(1)},
		},
		"INCR": {
			{"INCR n", integer(1)}, {"INCR n", integer(2)}, {"GET n", bulk("2")},
			{"SET n -10", ok}, {"INCR n", integer(-9)}, {"GET n", bulk("-9")}, {"SET n 01", ok}, {"INCR n", notInteger},
			{"SET n 9223372036854775807", ok}, {"INCR n", failure("increment or decrement would overflow")},
			{"GET n", bulk("9223372036854775807")},
		},
		"EXPIRE with conditions": {
			{"EXPIRE k 1000", integer(0)}, {"TTL k", integer(-2)}, {"SET k v", ok},
			{"EXPIRE k 1000 XX", integer(0)}, {"EXPIRE k 1000 GT", integer(0)}, {"TTL k", integer(-1)},
			{"EXPIRE k 2000 NX", integer(1)}, {"EXPIRE k 1000 NX", integer(0)},
			{"EXPIRE k 1000 GT", integer(0)}, {"EXPIRE k 3000 LT", integer(0)},
			{"EXPIRE k 3000 GT", integer(1)}, {"EXPIRE k 1000 XX LT", integer(1)},
			{"EXPIRE k 1 GT LT", failure("GT and LT options at the same time are not compatible")},
			{"EXPIRE k 1 soon", failure("Unsupported option soon")}, {"EXPIRE k x", notInteger},
			{"EXPIRE k 0", integer(1)}, {"GET k", null},
		},
		"CLIENT": {
			{"CLIENT GETNAME", null}, {"CLIENT SETNAME ann", ok}, {"client getname", bulk("ann")},
			{"CLIENT SETNAME ännä", failure("Client names cannot contain spaces, newlines or special characters.")},
			{"CLIENT SETNAME " + strings.Repeat("n", 64<<10+1), failure("Client names cannot be longer than 64 KiB.")},
			{"CLIENT SETINFO LIB-NAME test", ok}, {"CLIENT SETINFO what x", failure("Unrecognized option 'what'")},
			{"CLIENT SETNAME", failure("wrong number of arguments for 'client|setname' command")},
			{"CLIENT nope", failure("unknown subcommand 'nope'. Try CLIENT HELP.")},
		},
		"a HELLO that fails keeps RESP2": {
			{"HELLO 4", "-NOPROTO unsupported protocol version\r\n"},
			{"HELLO 3 AUTH ann secret", "-WRONGPASS invalid username-password pair or user is disabled.\r\n"},
			{"HELLO 3 what", failure("Syntax error in HELLO option 'what'")}, {"GET k", null},
		},
		"descriptions": {
			{"CONFIG GET Save", array("Save", "")},
			{"CONFIG GET MAXMEM* maxmemory", array("maxmemory", "1073741824", "maxmemory-policy", "noeviction")},
			{"CONFIG HELP", "*2\r\n+CONFIG GET\r\n+CONFIG HELP\r\n"},
			{"INFO cluster", bulk("# Cluster\r\ncluster_enabled:0\r\n")},
			{"COMMAND INFO mget nope", "*2\r\n*6\r\n" + bulk("mget") + ":-2\r\n*1\r\n+readonly\r\n:1\r\n:-1\r\n:1\r\n" + null},
			{"COMMAND DOCS get nope", "*2\r\n" + bulk("get") + array("summary", "Read a key", "group", "string")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := dial(t, start(t, kv.Config{}))
			for _, step := range script {
				c.do(step.command, step.reply)
			}
			c.Send(request("QUIT") + request("PING"))
			if rest := c.Rest(); rest != ok {
				t.Errorf("QUIT gave %q", rest)
			}
		})
	}
}

// A route that leaves out admit, or is missing from COMMAND, fails here.
func TestEveryRouteIsDescribedAndChecked(t *testing.T) {
	spec, err := os.ReadFile("loopgen.yaml")
	testkit.Must(t, err)
	routes := regexp.MustCompile(`(?m)^ +([A-Z]+): `).FindAllStringSubmatch(string(spec), -1)
	srv := start(t, kv.Config{})
	c, listener := dial(t, srv), dial(t, srv)
	c.do("COMMAND COUNT", integer(len(routes)))
	listener.do("SUBSCRIBE news", subscribed("news", 1))

	for _, route := range routes {
		name := strings.ToLower(route[1])
		c.do("COMMAND INFO "+name, "*1\r\n*6\r\n"+bulk(name))
		arity := c.readInt()
		c.Send(request("PING"))
		c.skipTo("+PONG")

		with := func(args int) string { return name + strings.Repeat(" x", args-1) }
		wrong := failure(fmt.Sprintf("wrong number of arguments for '%s' command", name))
		if arity > 0 {
			c.do(with(arity+1), wrong)
		}
		fewest := max(arity, -arity)
		if fewest > 1 {
			c.do(with(fewest-1), wrong)
		}
		if !slices.Contains([]string{"subscribe", "unsubscribe", "ping", "quit"}, name) {
			listener.Send(request(with(fewest)))
			if got := listener.Line(); !strings.HasPrefix(got, "-ERR Can't execute '"+name) && !strings.HasPrefix(got, "-ERR unknown subcommand") {
				t.Errorf("a subscriber's %s gave %q", name, got)
			}
		}
	}
}

func TestHelloChoosesTheProtocolOfOneConnection(t *testing.T) {
	srv := start(t, kv.Config{})
	c, other := dial(t, srv), dial(t, srv)
	c.Send(request("CLIENT ID"))
	id := c.readInt()
	hello := func(version int) string {
		return bulk("server") + bulk("kv") + bulk("version") + bulk("7.0.0") + bulk("proto") + integer(version) + bulk("id") + integer(id) +
			bulk("mode") + bulk("standalone") + bulk("role") + bulk("master") + bulk("modules") + "*0\r\n"
	}
	c.do("HELLO 3 AUTH default any SETNAME ann", "%7\r\n"+hello(3))
	c.do("GET k", "_\r\n")
	other.do("GET k", null)
	c.do("CLIENT GETNAME", bulk("ann"))
	c.do("HELLO 2", "*14\r\n"+hello(2))
	c.do("GET k", null)
	if other.Send(request("CLIENT ID")); other.readInt() == id {
		t.Errorf("two clients have the id %d", id)
	}
}

func TestKeysAndValuesAreAnyBytes(t *testing.T) {
	c := dial(t, start(t, kv.Config{}))
	for _, text := range []string{"", "\r\n\x00\xff$*", strings.Repeat("large\r\n", 1<<20)} {
		c.Send(array("SET", text, text) + array("GET", text))
		c.Expect(ok + bulk(text))
	}
	c.Send("set inline \"a b\\n\"\r\nget inline\n")
	c.Expect(ok + bulk("a b\n"))
	c.Send(array("x\r\n+OK"))
	c.Expect(failure("unknown command 'x  +OK', with args beginning with: "))
}

func TestWhatIsNotRESPEndsTheConnection(t *testing.T) {
	log := testkit.NewLog(t)
	srv := start(t, kv.Config{Logger: log.Logger()})
	for input, want := range map[string]string{
		"PUT / HTTP/1.1\r\n\r\n":  "",
		"*1\r\n:1\r\n":            failure("Protocol error: expected '$', got ':'"),
		"*1\r\n$2147483648\r\n":   failure("Protocol error: invalid bulk length"),
		"POST / HTTP/1.1\r\n\r\n": "",
		"Host: localhost\r\n\r\n": "",
	} {
		c := dial(t, srv)
		c.Send("PING\r\n" + input + "SET k v\r\n")
		if got := c.Rest(); got != pong+want {
			t.Errorf("%q gave %q, want %q", input, got, pong+want)
		}
	}
	dial(t, srv).do("GET k", null)
	log.Await(t, "an HTTP request")
}

func TestFullStoreRefusesWritesUntilKeysGo(t *testing.T) {
	const full = "-OOM command not allowed when used memory > 'maxmemory'.\r\n"
	value := strings.Repeat("v", 1000)
	c := dial(t, start(t, kv.Config{MaxMemory: 2000}))
	c.do("SET a "+value, ok)
	c.do("SET b "+value, ok)
	c.do("SET a 1", full)
	c.do("INCR n", full)
	c.do("GET a", bulk(value))
	c.do("DEL b", integer(1))
	c.do("INCR n", integer(1))

	if _, err := kv.New(kv.Config{MaxMemory: -1}); err == nil || !strings.Contains(err.Error(), "must not be negative") {
		t.Errorf("a negative limit gave %v", err)
	}
}
