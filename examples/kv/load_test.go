package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/generated/kv"
	"github.com/loopgen/loopgen/internal/testkit"
)

// Requests and replies are each far more than the kernel's buffers hold, and the
// replies more than the high watermark, so a server that paused would deadlock.
func TestMillionCommandsBeforeAnyRead(t *testing.T) {
	const commands = 1_000_000
	padding := strings.Repeat("x", 128)
	c := dial(t, start(t, kv.Config{}))
	batch := strings.Repeat(request("INCR n")+request("ECHO "+padding), 1000)
	for range commands / 2000 {
		c.Send(batch)
	}
	c.CloseWrite()
	echo := bulk(padding)
	for i := 0; i < commands/2; {
		var want []byte
		for range 1000 {
			i++
			want = append(append(strconv.AppendInt(append(want, ':'), int64(i), 10), "\r\n"...), echo...)
		}
		c.Expect(string(want))
	}
	if rest := c.Rest(); rest != "" {
		t.Errorf("%.40q follows the last reply", rest)
	}
}

// together has each client send its commands, in turns short enough that the
// loops run them at the same time.
func together(clients []client, rounds int, commands func(client, round int) string) {
	for round := 0; round < rounds; round += 100 {
		for i, c := range clients {
			var batch strings.Builder
			for j := range 100 {
				batch.WriteString(commands(i, round+j))
			}
			c.Send(batch.String())
		}
	}
}

func TestEachIncrementHappensOnce(t *testing.T) {
	const rounds = 10000
	clients := oneOnEachLoop(t, start(t, kv.Config{}))
	together(clients, rounds, func(int, int) string { return "INCR n\n" })
	seen := map[int]bool{}
	for _, c := range clients {
		for range rounds {
			seen[c.readInt()] = true
		}
	}
	if len(seen) != loops*rounds {
		t.Errorf("%d increments gave %d values", loops*rounds, len(seen))
	}
	clients[0].do("GET n", bulk(fmt.Sprint(loops*rounds)))
}

func TestOneClientWinsEachSetNX(t *testing.T) {
	const rounds = 5000
	clients := oneOnEachLoop(t, start(t, kv.Config{}))
	together(clients, rounds, func(i, round int) string { return fmt.Sprintf("SET %d %d NX\nGET %[1]d\n", round, i) })
	for round := range rounds {
		var winners, values string
		for i, c := range clients {
			if c.Line() == "+OK\r" {
				winners += fmt.Sprint(i)
			}
			c.Expect("$1\r\n")
			values += strings.TrimSpace(c.Line())
		}
		if len(winners) != 1 || values != strings.Repeat(winners, loops) {
			t.Fatalf("key %d was won by %q, and read as %q", round, winners, values)
		}
	}
}

// Values are overwritten in place, and keys are in different shards. A reader
// must still see no torn value, and all its keys at one instant.
func TestMGetIsAtomic(t *testing.T) {
	const rounds = 3000
	value := func(round int) string { return strings.Repeat(fmt.Sprintf("%04d", round), 64) }
	clients := oneOnEachLoop(t, start(t, kv.Config{}))
	clients[0].do("SET a "+value(0), ok)
	clients[0].do("SET b "+value(0), ok)
	together(clients, rounds, func(i, round int) string {
		return []string{fmt.Sprintf("SET a %s\nSET b %[1]s\n", value(round)), "MGET a b\n", "MGET b a\n", "DEL x y z\nDBSIZE\n"}[i]
	})
	clients[0].Expect(strings.Repeat(ok, 2*rounds))
	clients[3].Expect(strings.Repeat(integer(0)+integer(2), rounds))
	read := func(c client) int {
		c.Expect("$256\r\n")
		got := strings.TrimSpace(c.Line())
		round, err := strconv.Atoi(got[:4])
		if err != nil || got != value(round) {
			t.Fatalf("a torn value: %s", got)
		}
		return round
	}
	for range rounds {
		for i, c := range clients[1:3] {
			c.Expect("*2\r\n")
			a, b := read(c), read(c)
			if i == 1 {
				a, b = b, a
			}
			if a != b && a != b+1 {
				t.Fatalf("a was of round %d, and b of round %d", a, b)
			}
		}
	}
}

func TestCommandsOnExistingKeysDoNotAllocate(t *testing.T) {
	const depth = 100
	c := dial(t, start(t, kv.Config{}))
	c.do("SET k 0123456789abcdef", ok)
	for command, reply := range map[string]string{
		"SET k 0123456789abcdef":         ok,
		"set k 0123456789abcdef ex 1000": ok,
		"GET k":                          bulk("0123456789abcdef"),
		"MGET k k":                       array("0123456789abcdef", "0123456789abcdef"),
		"EXISTS k":                       integer(1),
	} {
		requests, want := []byte(strings.Repeat(request(command), depth)), strings.Repeat(reply, depth)
		got := make([]byte, len(want))
		allocs := testing.AllocsPerRun(50, func() {
			_, err := c.Write(requests)
			testkit.Must(t, err)
			_, err = io.ReadFull(c.Client, got)
			testkit.Must(t, err)
		})
		if allocs > 0 || string(got) != want {
			t.Errorf("%d of %s: %v allocations, and the replies %.40q", depth, command, allocs, got)
		}
	}
}
