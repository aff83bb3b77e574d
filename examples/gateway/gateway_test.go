package main

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/examples/gateway/packet"
	"github.com/loopgen/loopgen/generated/gateway"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// These tests have no sockets, and a fake clock.

// The frames are built by hand, so that they do not share a mistake with the spec.
const (
	opLogin = iota + 1
	opWelcome
	opPing
	opPong
	opCommand
	opBye
)

func frame(op byte, body string) string {
	return string(binary.BigEndian.AppendUint16(nil, uint16(1+len(body)))) + string([]byte{op}) + body
}

func login(id uint32, token string) string {
	return frame(opLogin, string(binary.BigEndian.AppendUint32(nil, id))+token)
}

func command(text string) string { return frame(opCommand, text) }
func bye(why string) string      { return frame(opBye, why) }

var (
	welcome = frame(opWelcome, "")
	ping    = frame(opPing, "1")
	pong    = frame(opPong, "1")
)

// accounts does what each token says.
type accounts struct{ canceled chan<- packet.ID }

func (a accounts) Check(ctx context.Context, id packet.ID, token []byte) (bool, error) {
	switch string(token) {
	case "slow":
		time.Sleep(3 * time.Second)
		return true, nil
	case "stuck":
		<-ctx.Done()
		a.canceled <- id
		return true, nil // too late to count
	case "broken":
		return true, errors.New("the database is down")
	}
	return string(token) == "good", nil
}

type network struct {
	*looptest.Network[*gateway.Server]
	canceled chan packet.ID
}

func simulate(t *testing.T, threads int, test func(*testing.T, network)) {
	synctest.Test(t, func(t *testing.T) {
		canceled := make(chan packet.ID, 64+1024)
		config := gateway.Config{Threads: threads, Accounts: accounts{canceled}}
		test(t, network{looptest.Start(t, gateway.New, config), canceled})
	})
}

func (n network) device(id uint32) *looptest.Peer {
	c := n.Dial()
	c.Send(login(id, "good"))
	c.Expect(welcome)
	return c
}

// operate sends lines from a new operator.
func (n network) operate(lines, want string) *looptest.Peer {
	c := n.DialTo(n.Server.OperatorsAddr())
	c.Send(lines)
	c.Expect(want)
	return c
}

func expectBye(c *looptest.Peer, why string) {
	c.Expect(bye(why))
	c.ExpectEOF()
}

func TestWireFormat(t *testing.T) {
	simulate(t, 1, func(_ *testing.T, n network) {
		c := n.Dial()
		c.Trickle("\x00\x09\x01\x00\x00\x01\x02good" + "\x00\x03\x03hi")
		n.operate("258 go\n", "queued\n")
		c.Send("\x00\x01\xff")
		c.Expect("\x00\x01\x02" + "\x00\x03\x04hi" + "\x00\x03\x05go" + "\x00\x0e\x06unexpected op")
		c.ExpectEOF()
	})
}

func TestSlowCheckHoldsOnlyItsDevice(t *testing.T) {
	simulate(t, 1, func(_ *testing.T, n network) {
		c := n.Dial()
		c.Send(login(1, "slow") + ping)
		n.device(2)
		n.operate("1 early\n", "offline\n")
		c.Expect("")
		n.Advance(3 * time.Second)
		c.Expect(welcome + pong)
	})
}

func TestRefusedLoginDisplacesNobody(t *testing.T) {
	simulate(t, 2, func(_ *testing.T, n network) {
		rightful := n.device(1)
		for sent, why := range map[string]string{
			login(1, "bad"):       "wrong ID or token",
			login(1, "broken"):    "try again later",
			ping:                  "expected a login",
			frame(opLogin, "abc"): "expected a login",
			"\x00\x00":            "bad frame",
			"\xff\xff":            "bad frame",
		} {
			c := n.Dial()
			c.Send(sent + login(1, "good") + ping)
			expectBye(c, why)
		}
		for _, sent := range []string{login(1, "good"), frame(opLogin, "abc"), welcome} {
			c := n.device(2)
			c.Send(sent)
			expectBye(c, "unexpected op")
		}

		n.operate("1 hello\n", "queued\n")
		rightful.Expect(command("hello"))
	})
}

func TestLoginDeadline(t *testing.T) {
	simulate(t, 2, func(t *testing.T, n network) {
		silent, unfinished, stuck, prompt := n.Dial(), n.Dial(), n.Dial(), n.device(1)
		n.Advance(10*time.Second - time.Millisecond)
		unfinished.Send(login(2, "good")[:5])
		stuck.Send(login(1, "stuck"))
		silent.Expect("")

		n.Advance(time.Millisecond)
		for _, c := range []*looptest.Peer{silent, unfinished, stuck} {
			expectBye(c, "login timed out")
		}
		if len(n.canceled) != 1 {
			t.Error("the check was not canceled")
		}
		prompt.Send(ping)
		prompt.Expect(pong)
	})
}

func TestLoginsPastThePoolAreRefused(t *testing.T) {
	simulate(t, 1, func(_ *testing.T, n network) {
		for range 64 + 1024 {
			n.Dial().Send(login(1, "stuck"))
		}
		c := n.Dial()
		c.Send(login(1, "good"))
		expectBye(c, "try again later")
		n.Advance(10 * time.Second)
		n.device(1)
	})
}

func TestHeartbeats(t *testing.T) {
	simulate(t, 2, func(_ *testing.T, n network) {
		c := n.device(1)
		for range 5 {
			n.Advance(89 * time.Second)
			c.Send(ping)
			c.Expect(pong)
		}
		n.Advance(89 * time.Second)
		n.operate("1 hello\n", "queued\n") // which is no sign of life
		c.Expect(command("hello"))
		n.Advance(time.Second)
		expectBye(c, "no heartbeat")
		n.operate("1 hello\n", "offline\n")
	})
}

func TestSecondLoginDisplacesTheFirst(t *testing.T) {
	for _, threads := range []int{1, 2} { // on the same loop, and on another
		simulate(t, threads, func(_ *testing.T, n network) {
			first, second := n.device(1), n.device(1)
			expectBye(first, "logged in elsewhere")
			n.operate("1 hello\n", "queued\n")
			second.Expect(command("hello"))
			second.Reset()
			n.operate("1 hello\n", "offline\n")
		})
	}
}

func TestCommands(t *testing.T) {
	simulate(t, 3, func(_ *testing.T, n network) {
		one, two := n.device(1), n.device(4294967295)
		longest := strings.Repeat("x", 4094)
		n.operate("1 set a b\r\n\n4294967295 größe\n3 lost\n1 "+longest+"\n", "queued\nqueued\noffline\nqueued\n")
		one.Expect(command("set a b") + command(longest))
		two.Expect(command("größe"))

		for _, line := range []string{"1", "1 ", "-1 x", "4294967297 x", "POST / HTTP/1.1"} {
			n.operate(line+"\n1 after\n", "error: expected ID COMMAND\n").ExpectEOF()
		}
		n.operate("1 x"+longest+"\n", "error: the line is too long\n").ExpectEOF()
		one.Expect("")
	})
}

func TestStalledDeviceIsDropped(t *testing.T) {
	simulate(t, 2, func(t *testing.T, n network) {
		c := n.device(1)
		c.Stall()
		line := "1 " + strings.Repeat("x", 4096-len(command(""))) + "\n"
		n.operate(strings.Repeat(line, 256), strings.Repeat("queued\n", 256)) // which fills max_write_buffer exactly
		n.operate("1 more\n", "queued\n")
		n.operate("1 more\n", "offline\n")
		if !c.Aborted() {
			t.Error("the device is still connected")
		}
	})
}

func TestOverloadedLoopKeepsItsDevice(t *testing.T) {
	simulate(t, 2, func(t *testing.T, n network) {
		const queue = 65536 // max_pending_tasks
		// Connections go to loops 0 and 1 in turn.
		first, second, _, operator := n.device(1), n.Dial(), n.Dial(), n.operate("", "")
		release := make(chan struct{})
		testkit.Must(t, n.Server.WorkerGroup().Loop(0).Execute(func() { <-release }))
		synctest.Wait()

		operator.Send(strings.Repeat("1 x\n", queue+1))
		answers := operator.Output()
		second.Send(login(1, "good"))
		close(release)
		queued := strings.Count(answers, "queued\n")
		if queued < queue-1 || !strings.HasSuffix(answers, "busy\n") {
			t.Errorf("%d were queued, and the answers end in %q", queued, answers[max(len(answers)-20, 0):])
		}
		expectBye(second, "try again later")
		first.Send(ping)
		if got := first.Output(); strings.Replace(got, pong, "", 1) != strings.Repeat(command("x"), queued) || first.Closed() {
			t.Errorf("the device got %d bytes, or was closed", len(got))
		}
	})
}
