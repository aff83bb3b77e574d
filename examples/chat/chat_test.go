package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/generated/chat"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// These tests have no sockets, and a fake clock.

const prompt = "* what is your name?\n"

type network = *looptest.Network[*chat.Server]

func simulate(t *testing.T, test func(*testing.T, network)) {
	synctest.Test(t, func(t *testing.T) { test(t, looptest.Start(t, chat.New, chat.Config{Threads: 3})) })
}

// enter brings a member into the lobby, where the others are.
func enter(n network, name string, others ...*looptest.Peer) *looptest.Peer {
	c := n.Dial()
	c.Expect(prompt)
	c.Send(name + "\n")
	for _, member := range append(others, c) {
		member.Expect("* " + name + " joined lobby\n")
	}
	return c
}

func TestRooms(t *testing.T) {
	simulate(t, func(_ *testing.T, n network) {
		ann := enter(n, "ann")
		bob := enter(n, "bob", ann)
		zoe := enter(n, "zoë", ann, bob)

		zoe.Send("/join go\nanyone?\n")
		zoe.Expect("* zoë joined go\nzoë: anyone?\n")
		ann.Send("100%d \x1b[2J\rhi\r\n")
		ann.Expect("* zoë left\nann: 100%d  [2J hi\n")
		bob.Expect("* zoë left\nann: 100%d  [2J hi\n")
		zoe.Expect("")

		bob.Send("see you\n/quit\n")
		bob.Expect("bob: see you\n* bye\n")
		bob.ExpectEOF()
		ann.Expect("bob: see you\n* bob left\n")

		n.Shutdown()
		zoe.Expect("* the server is shutting down\n")
		zoe.ExpectEOF()
	})
}

func TestBadInput(t *testing.T) {
	simulate(t, func(_ *testing.T, n network) {
		const rule = "! a name is 1 to 32 letters, digits, - or _\n"
		c := n.Dial()
		c.Send("\n* admin\nann\n/join\n/join lobby\n/nick x\n" + strings.Repeat("x", 5000))
		c.Expect(prompt + rule + "* ann joined lobby\n" + rule + "! you are in lobby already\n" +
			"! the commands are /join ROOM and /quit\n! that line is too long\n")
		c.ExpectEOF()
	})
}

func TestAWebPageCannotSpeak(t *testing.T) {
	simulate(t, func(_ *testing.T, n network) {
		ann, browser := enter(n, "ann"), n.Dial()
		browser.Send("POST / HTTP/1.1\r\nHost: a\r\n\r\neve\nhello\n")
		ann.Expect("")
		if !browser.Closed() {
			t.Error("the connection is open")
		}
	})
}

func TestShutdownHandlesWhatHasArrived(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		ann := enter(n, "ann")
		ann.Stall() // so that her last lines wait behind her own output
		ann.Send(strings.Repeat(strings.Repeat("x", 1000)+"\n", 100) + "last\n")
		n.Shutdown()
		ann.Unstall()
		if got := ann.Output(); !strings.Contains(got, "ann: last\n") || !ann.Closed() {
			t.Errorf("closed: %v, after %d bytes", ann.Closed(), len(got))
		}
	})
}

func TestNameTimeout(t *testing.T) {
	simulate(t, func(_ *testing.T, n network) {
		named, silent := enter(n, "ann"), n.Dial()
		n.Advance(time.Minute)
		silent.Expect(prompt + "! no name was given\n")
		silent.ExpectEOF()
		named.Expect("")
	})
}

func TestStalledMemberIsDropped(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		ann := enter(n, "ann")
		bob := enter(n, "bob", ann)
		bob.Stall()
		line := strings.Repeat("x", 1024-len("ann: \n")) + "\n"
		for range 256 { // which fills max_write_buffer exactly
			ann.Send(line)
			ann.Expect("ann: " + line)
		}
		ann.Send("hello?\n")
		if got := ann.Output(); !bob.Aborted() || !strings.Contains(got, "* bob was dropped for not keeping up\n") {
			t.Errorf("bob is aborted: %v; ann got %q", bob.Aborted(), got)
		}
	})
}
