package websocket_test

import (
	"io"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestPingsAndTheirDeadline(t *testing.T) {
	const s = time.Second
	simulate(t, Hooks{}, func(r *rig) {
		for _, c := range []struct {
			addr              net.Addr
			interval, timeout time.Duration
		}{{r.Server.PlainAddr(), 30 * s, 30 * s}, {r.Server.TunedAddr(), 10 * s, 25 * s}, {r.Server.ExactAddr(), 30 * s, 5 * s}} {
			p, slow := r.openAt(c.addr, "/"), frame(pong, "abc")
			for _, signOfLife := range []string{frame(pong, ""), slow[:3], slow[3:7], slow[7:], ""} {
				r.Advance(c.interval - 1)
				p.Expect("")
				r.Advance(1)
				p.Expect(reply(ping, ""))
				p.Send(signOfLife)
			}
			r.Advance(c.timeout - 1)
			p.Expect(repeat(reply(ping, ""), int((c.timeout-1)/c.interval)))
			r.expectOpen(p)
			r.Advance(1)
			r.expectFailure(p, "", 1001)
			r.expectCauseIs(loop.ErrIdle)
		}
	})
}

func TestNoPingsAndNoDeadlineOfHTTP(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		p := r.openAt(r.Server.CrampedAddr(), "/")
		r.Advance(24 * time.Hour)
		p.Expect("")
		r.expectOpen(p)
	})
}

func TestAPongThatAHandlerKeepsWaitingIsNotLate(t *testing.T) {
	simulate(t, Hooks{Message: slowEcho(100 * time.Second)}, func(r *rig) {
		p := r.open()
		p.Send(frame(text, "a"))
		for range 3 {
			r.Advance(30 * time.Second)
			p.Expect(reply(ping, ""))
			p.Send(frame(pong, ""))
		}
		r.Advance(30 * time.Second)
		p.Expect(reply(text, "a") + reply(ping, ""))
		r.expectOpen(p)
	})
}

// Its own output must not pass for a sign of the peer's life.
func TestAPeerThatStopsReadingIsDropped(t *testing.T) {
	var feed func(Conn) error
	feed = func(c Conn) error {
		c.After(time.Second, feed)
		return c.Write(websocket.Text(repeat("a", 10_000)))
	}
	simulate(t, Hooks{Message: func(c Conn, _ Message) error { return feed(c) }}, func(r *rig) {
		p := r.open()
		p.Stall()
		p.Send(frame(text, ""))
		r.Advance(61*time.Second + 2*time.Minute) // the ping, its deadline, and the listener's close_timeout
		r.expectCauseIs(loop.ErrIdle)
	})
}

// The ping waits behind a message that takes the peer many timeouts to read.
func TestASlowReaderIsNotDropped(t *testing.T) {
	const piece = 1 << 20
	large := websocket.Binary(make([]byte, 9*piece))
	simulate(t, Hooks{Message: func(c Conn, _ Message) error { return c.Write(large) }}, func(r *rig) {
		p := r.open()
		p.Send(repeat(frame(text, ""), 8)) // the network holds 64 MiB of the 72
		for range 7 {
			r.Advance(20 * time.Second)
			if _, err := io.CopyN(io.Discard, p.Conn(), piece); err != nil {
				t.Fatal(err)
			}
		}
		r.expectOpen(p)
	})
}

func TestAPeerThatPingsAndDoesNotReadIsOwedOnePong(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		p, padding := r.tuned(), repeat("a", 100)
		p.Stall()
		var pings []byte
		for i := range 10_000 {
			pings = append(pings, frame(ping, padding+strconv.Itoa(i))...)
		}
		p.Send(string(pings))
		p.Unstall()
		var want []byte
		for i := 0; len(want) <= 64<<10; i++ { // the high watermark
			want = append(want, reply(pong, padding+strconv.Itoa(i))...)
		}
		p.Expect(string(want) + reply(pong, padding+"9999"))
	})
}
