package main

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/generated/kv"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestKeysExpireUnasked(t *testing.T) {
	const keys = 20000 // more than one sweep of every shard removes
	c := dial(t, start(t, kv.Config{}))
	c.do("SET stays v EX 1000", ok)
	var commands []byte
	for i := range keys {
		commands = fmt.Appendf(commands, "SET %d v PX 20\n", i)
	}
	c.Send(string(commands))
	for range keys {
		c.Expect(ok)
	}
	c.await("DBSIZE", 1) // which touches no key
	c.do("MGET 0 stays", "*2\r\n"+null+bulk("v"))
}

// On a fake clock, each deadline can be checked to the millisecond.
func TestDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, kv.New, kv.Config{Threads: 1})
		c := n.Dial()
		do := func(command, reply string) {
			t.Helper()
			c.Send(request(command))
			c.Expect(reply)
		}
		n.Advance(50 * time.Millisecond) // so that deadlines fall between sweeps
		at := time.Now().Add(2 * time.Second)

		do("SET ex v EX 2", ok)
		do("SET px v PX 2000", ok)
		do(fmt.Sprint("SET pxat v PXAT ", at.UnixMilli()), ok)
		do(fmt.Sprint("SET exat v EXAT ", at.Unix()), ok)
		do("SET expire v", ok)
		do("EXPIRE expire 2", integer(1))
		for _, key := range []string{"kept", "counted", "cleared", "extended"} {
			do("SET "+key+" 1 EX 2", ok)
		}
		do("SET kept 2 KEEPTTL", ok)
		do("INCR counted", integer(2))
		do("SET cleared 2", ok)
		do("EXPIRE extended 10", integer(1))

		n.Advance(500 * time.Millisecond)
		do("TTL ex", integer(2))
		n.Advance(time.Millisecond)
		do("TTL ex", integer(1))
		do("EXISTS exat", integer(1))
		n.Advance(time.Until(at))
		do("EXISTS exat", integer(0))
		do("EXISTS ex px pxat expire kept counted", integer(6))

		// Each kind of command comes across a key that has expired.
		n.Advance(time.Millisecond)
		do("DBSIZE", integer(8))
		do("GET ex", null)
		do("SET px new", ok)
		do("DEL pxat", integer(0))
		do("TTL expire", integer(-2))
		do("SET kept new XX", null)
		do("INCR counted", integer(1))
		do("TTL extended", integer(8))

		n.Advance(time.Minute)
		do("DBSIZE", integer(3))
		do("MGET px counted cleared", array("new", "1", "2"))
	})
}
