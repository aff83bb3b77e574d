package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/examples/kv/store"
	"github.com/loopgen/loopgen/generated/kv"
	"github.com/loopgen/loopgen/generated/shard"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// Of two servers, the first has the keys d and e, and the second a and b.
const first, second = "first:6379", "second:6379"

type network = *looptest.Network[*shard.Server]

func simulate(t *testing.T, test func(t *testing.T, n network, c *looptest.Peer)) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, shard.New, shard.Config{Threads: 1, Upstreams: []string{first, second}})
		test(t, n, n.Dial())
	})
}

func command(line string) string {
	words := strings.Fields(line)
	text := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		text += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
	}
	return text
}

// expectLines checks that each line of output begins with the next of want.
func expectLines(t *testing.T, c *looptest.Peer, want ...string) {
	t.Helper()
	if got := slices.Collect(strings.Lines(c.Output())); !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestRepliesKeepTheOrderOfTheCommands(t *testing.T) {
	simulate(t, func(_ *testing.T, n network, c *looptest.Peer) {
		c.Send(command("GET d") + "PING\r\nincr a\r\nPING hi\r\n" + command("HGETALL e"))
		one, two := n.Accept(first), n.Accept(second)
		one.Expect(command("GET d") + command("HGETALL e"))
		two.Expect(command("incr a"))
		two.Send(":1\r\n")
		c.Expect("")
		one.Trickle("$-1\r\n*2\r\n$1\r\nk\r\n$1\r\nv\r\n")
		c.Expect("$-1\r\n+PONG\r\n:1\r\n$2\r\nhi\r\n*2\r\n$1\r\nk\r\n$1\r\nv\r\n")
	})
}

func TestRefusalsTakeTheirTurn(t *testing.T) {
	simulate(t, func(t *testing.T, n network, c *looptest.Peer) {
		c.Send("DEL d e\r\nDEL d e a\r\nGET\r\nDEL\r\nPING a b\r\nFLUSHALL\r\nSUBSCRIBE d\r\n\"x\\r\\n+OK\"\r\n*x\r\n")
		one := n.Accept(first)
		one.Expect(command("DEL d e"))
		c.Expect("")
		one.Send(":2\r\n")
		expectLines(t, c, ":2", "-ERR the keys are on different servers",
			"-ERR wrong number of arguments for 'GET'", "-ERR wrong number of arguments for 'DEL'", "-ERR wrong number of arguments for 'ping'",
			"-ERR unknown command 'FLUSHALL'", "-ERR unknown command 'SUBSCRIBE'", "-ERR unknown command 'x  +OK'", "-ERR Protocol error")
		c.ExpectEOF()
	})
}

func TestASilentServerTimesOutAlone(t *testing.T) {
	simulate(t, func(t *testing.T, n network, c *looptest.Peer) {
		other := n.Dial()
		c.Send("INCR d\r\nINCR a\r\n")
		other.Send("INCR b\r\n")
		one, two := n.Accept(first), n.Accept(second)
		two.Send(":7\r\n:8\r\n")
		other.Expect(":8\r\n")
		n.Advance(2*time.Second - time.Millisecond)
		c.Expect("")
		n.Advance(time.Millisecond)
		expectLines(t, c, "-ERR client redis: first:6379: no reply within 2s", ":7")

		c.Send("INCR e\r\n")
		one.Expect(command("INCR d"))
		again := n.Accept(first)
		again.Expect(command("INCR e"))
		again.Send(":2\r\n")
		c.Expect(":2\r\n")
	})
}

func TestAFailedServerFailsOnlyItsKeys(t *testing.T) {
	for name, fail := range map[string]func(n network){
		"refuses": func(n network) { n.Refuse(first) },
		"crashes": func(n network) { n.Accept(first).Reset() },
		"babbles": func(n network) { n.Accept(first).Send("HTTP/1.1 400 Bad Request\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, n network, c *looptest.Peer) {
				c.Send("INCR d\r\nINCR a\r\n")
				fail(n)
				n.Accept(second).Send(":1\r\n")
				expectLines(t, c, "-ERR client redis: first:6379: ", ":1")

				n.Advance(10 * time.Second)
				c.Send("GET e\r\n")
				one := n.Accept(first)
				one.Expect(command("GET e"))
				one.Send("$-1\r\n")
				c.Expect("$-1\r\n")
			})
		})
	}
}

func TestOwedRepliesAreSentBeforeAClose(t *testing.T) {
	for name, end := range map[string]func(network, *looptest.Peer){
		"half-close": func(_ network, c *looptest.Peer) { c.CloseWrite() },
		"shutdown":   func(n network, _ *looptest.Peer) { n.Shutdown() },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, n network, c *looptest.Peer) {
				c.Send("INCR d\r\nPING\r\n")
				one := n.Accept(first)
				end(n, c)
				one.Send(":1\r\n")
				c.Expect(":1\r\n+PONG\r\n")
				c.ExpectEOF()
			})
		})
	}
}

func TestKeysSpreadOverRealServers(t *testing.T) {
	testkit.NoLeaks(t)
	log := testkit.NewLog(t)
	config := shard.Config{Addr: "127.0.0.1:0", Threads: 2, Logger: log.Logger()}
	var servers []*testkit.Client
	for range 2 {
		s, err := kv.New(kv.Config{Addr: "127.0.0.1:0", Threads: 1, Logger: log.Logger(), MaxMemory: store.DefaultMaxMemory})
		testkit.Must(t, err)
		testkit.Start(t, s)
		config.Upstreams, servers = append(config.Upstreams, s.Addr().String()), append(servers, testkit.Dial(t, s.Addr()))
	}
	s, err := shard.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)

	var commands, replies strings.Builder
	for i := range 1000 { // far more than in_flight
		value := strings.Repeat("v", 1+i*i%5000)
		commands.WriteString(command(fmt.Sprintf("SET key%d %s", i, value)) + command(fmt.Sprint("GET key", i)))
		fmt.Fprintf(&replies, "+OK\r\n$%d\r\n%s\r\n", len(value), value)
	}
	c := testkit.Dial(t, s.Addr())
	c.Send(commands.String())
	c.Expect(replies.String())
	for _, server := range servers {
		server.Send("DBSIZE\r\n")
		server.Expect(":500\r\n")
	}
}

func TestUpstreams(t *testing.T) {
	for list, valid := range map[string]bool{
		"localhost:1": true, "10.0.0.1:7001,[::1]:7002,unix:///run/redis.sock,tcp://a:65535,:7001": true,
		"localhost": false, "a:1,": false, ",a:1": false, "a:1, b:2": false, "a:1 b:2": false, "a:0": false, "a:65536": false,
		"a:redis": false, "redis://a:1": false, "udp://a:1": false, "unix://": false,
	} {
		addrs, err := parseUpstreams(list)
		if (err == nil) != valid || valid && strings.Join(addrs, ",") != list {
			t.Errorf("%q gave %q, %v", list, addrs, err)
		}
	}
}

func TestABadUpstreamStopsTheStart(t *testing.T) {
	program := testkit.Build(t, ".")
	for args, want := range map[string]string{"": "-upstream is required", "-upstream a:1,b": "is not host:port"} {
		p := testkit.Run(t, program, strings.Fields("-listen 127.0.0.1:0 "+args)...)
		if code := p.ExitCode(); code != 1 {
			t.Errorf("%q: exit code %d", args, code)
		}
		p.Log.Await(t, want)
	}
}
