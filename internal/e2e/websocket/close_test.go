package websocket_test

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

var goingAway = reply(bye, status(1001, "the server is shutting down"))

func failWith(err error) Hooks { return Hooks{Message: func(Conn, Message) error { return err }} }

func TestThePeerCloses(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		for _, code := range []uint16{1000, 1001, 1002, 1003, 1007, 1008, 1009, 1010, 1011, 1012, 1013, 1014, 3000, 3999, 4000, 4999} {
			for _, reason := range []string{"", "größe\n", repeat("a", 123)} {
				p := r.open()
				p.Send(frame(text, "a") + fragment(text, "b") + frame(bye, status(code, reason)) + frame(more, "c") + frame(ping, "") + frame(bye, ""))
				p.Expect(reply(text, "a") + reply(bye, status(code, reason)))
				p.ExpectEOF()
				r.expectCause(websocket.CloseError{Code: websocket.Code(code), Reason: reason, FromPeer: true})
			}
		}
		p := r.open()
		p.Trickle(frame(bye, ""))
		p.Expect(reply(bye, ""))
		p.ExpectEOF()
		r.expectCause(websocket.CloseError{Code: websocket.NoStatus, FromPeer: true})
	})
}

func TestInvalidCloseCodes(t *testing.T) {
	sessions := []session{{"one byte", frame(bye, "\x03"), "", 1002}}
	for _, code := range []uint16{0, 999, 1004, 1005, 1006, 1015, 1016, 1100, 2000, 2999, 5000, 65535} {
		sessions = append(sessions, session{fmt.Sprint(code), frame(bye, status(code, "")), "", 1002})
	}
	play(t, sessions)
}

func TestThePeerHangsUp(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		for _, rest := range []string{"", "\x81", frame(text, "bc")[:6], frame(text, "bc")[:7], fragment(text, "b"), frame(bye, "\x03\xe8")[:7]} {
			p := r.open()
			p.Send(frame(text, "a") + rest)
			p.CloseWrite()
			p.Expect(reply(text, "a"))
			p.ExpectEOF()
			r.expectCause(websocket.CloseError{Code: websocket.AbnormalClosure, FromPeer: true})
		}
		r.open().Reset()
		r.expectCauseIs(syscall.ECONNRESET)
		r.expectLogged("level=ERROR", 0)
	})
}

// A cause is sent the same whether it is returned or given to Close.
func TestWhatThePeerIsTold(t *testing.T) {
	for _, c := range []struct {
		err    error
		want   string
		logged int
	}{
		{&websocket.CloseError{}, status(1000, ""), 0},
		{&websocket.CloseError{Code: websocket.NoStatus, Reason: "unsent"}, "", 0},
		{fmt.Errorf("secret: %w", &websocket.CloseError{Code: 4001, Reason: "who?"}), status(4001, "who?"), 0},
		{&websocket.CloseError{Code: 4000, Reason: repeat("é", 100)}, status(4000, repeat("é", 61)), 0},
		{&websocket.CloseError{Code: 4000, Reason: "a\xffb"}, status(4000, "a\uFFFDb"), 0},
		{&websocket.CloseError{Code: websocket.AbnormalClosure}, status(1011, ""), 1},
		{&websocket.CloseError{Code: 404}, status(1011, ""), 1},
		{(*websocket.CloseError)(nil), status(1011, ""), 1},
		{errors.New("secret"), status(1011, ""), 1},
		{loop.ErrIdle, status(1001, ""), 0},
		{loop.ErrFull, status(1013, ""), 1},
	} {
		simulate(t, failWith(c.err), func(r *rig) {
			p := r.open()
			p.Send(frame(text, ""))
			p.Expect(reply(bye, c.want))
			r.expectOpen(p)
			p.Send(frame(bye, status(1000, "")))
			p.ExpectEOF()
			r.expectCauseIs(c.err)
			r.expectLogged("handler failed", c.logged)
		})
		simulate(t, Hooks{Message: func(conn Conn, _ Message) error { conn.Close(c.err); return nil }}, func(r *rig) {
			p := r.open()
			p.Send(frame(text, ""))
			p.Expect(reply(bye, c.want))
			p.ExpectEOF()
			r.expectCauseIs(c.err)
		})
	}
}

func TestCloseFollowsTheOutputAndAbortSendsNothing(t *testing.T) {
	end := func(c Conn, m Message) error {
		err := c.Write(m)
		if c.Close(nil); m.Binary {
			c.Abort(nil)
		}
		return err
	}
	simulate(t, Hooks{Message: end}, func(r *rig) {
		p, long := r.open(), repeat("a", 100_000)
		p.Stall()
		p.Send(frame(text, long))
		p.Unstall()
		p.Expect(reply(text, long) + reply(bye, status(1000, "")))
		p.ExpectEOF()
		r.expectCauseIs(nil)

		p = r.open()
		p.Send(frame(data, ""))
		if p.Expect(""); !p.Aborted() {
			t.Error("the connection was not reset")
		}
	})
}

// OnWritable runs after the turn's flush, when nothing else is left to send.
func TestCloseFromOnWritable(t *testing.T) {
	simulate(t, Hooks{Writable: func(c Conn) error { c.Close(nil); return nil }}, func(r *rig) {
		p, long := r.open(), repeat("a", 100_000)
		p.Send(frame(text, long))
		p.Expect(reply(text, long) + reply(bye, status(1000, "")))
		p.ExpectEOF()
	})
}

func TestNoFarewellAfterCloseWriteOrItsOwnPanic(t *testing.T) {
	end := func(c Conn, m Message) (err error) {
		if c.SetFarewell(func([]byte, error) []byte { panic("oops") }); m.Binary {
			err = c.CloseWrite()
		}
		c.Close(nil)
		return err
	}
	simulate(t, Hooks{Message: end}, func(r *rig) {
		for panics, kind := range []byte{data, text} {
			p := r.open()
			p.Send(frame(kind, ""))
			p.ExpectEOF()
			r.expectCauseIs(nil)
			r.expectLogged("farewell panicked", panics)
		}
	})
}

func TestNothingFollowsOurCloseFrame(t *testing.T) {
	var conn Conn
	calls, refusal := 0, &websocket.CloseError{Code: websocket.PolicyViolation}
	refuse := func(c Conn, _ Message) error {
		conn, calls = c, calls+1
		c.Pause()
		c.After(time.Second, func(c Conn) error {
			c.Resume()
			return c.Write(websocket.Text("late"))
		})
		return refusal
	}
	simulate(t, Hooks{Message: refuse}, func(r *rig) {
		p := r.tuned()
		p.Send(frame(text, "") + frame(text, "\xff") + frame(ping, "") + frame(data, repeat("a", 200_000)) + frame(more, ""))
		r.Advance(time.Second)
		p.Expect(reply(bye, status(1008, "")))
		r.expectOpen(p)
		p.Send(frame(bye, ""))
		p.ExpectEOF()
		r.expectCauseIs(refusal)
		r.expectLogged("level=ERROR", 0)
		if calls != 1 || conn.Held() || conn.Unsent() != 0 {
			t.Errorf("%d messages were handled; held: %v; unsent: %d", calls, conn.Held(), conn.Unsent())
		}
	})
}

func TestOurCloseFrameIsNotAnswered(t *testing.T) {
	refusal := &websocket.CloseError{Code: 4000}
	simulate(t, failWith(refusal), func(r *rig) {
		for _, then := range []string{"silence", "garbage", "EOF"} {
			p := r.tuned()
			p.Send(frame(text, ""))
			r.Advance(2*time.Second - 1)
			p.Send(frame(text, "")) // which earns it no time
			p.Expect(reply(bye, status(4000, "")))
			switch r.expectOpen(p); then {
			case "silence":
				r.Advance(1)
			case "garbage":
				p.Send("\xff\xff")
			default:
				p.CloseWrite()
			}
			p.ExpectEOF()
			r.expectCauseIs(refusal)
		}
	})
}

// A timer can end a connection while a frame is arriving, whose rest must be skipped.
func TestACloseInTheMiddleOfAFrame(t *testing.T) {
	expire := func(c Conn) error {
		c.After(time.Second, func(Conn) error { return &websocket.CloseError{} })
		return nil
	}
	simulate(t, Hooks{Open: expire}, func(r *rig) {
		for _, f := range []string{frame(text, "abcde"), fragment(text, "abcde"), frame(ping, "abcde")} {
			for cut := range len(f) {
				p := r.open()
				p.Send(f[:cut])
				r.Advance(time.Second)
				p.Send(f[cut:])
				p.Expect(reply(bye, status(1000, "")))
				r.expectOpen(p)
				p.Send(frame(bye, ""))
				p.ExpectEOF()
				r.expectCause(websocket.CloseError{})
			}
		}
	})
}

func TestAPanicClosesWith1011(t *testing.T) {
	simulate(t, Hooks{Message: func(Conn, Message) error { panic(&websocket.CloseError{Reason: "secret"}) }}, func(r *rig) {
		p := r.open()
		p.Send(frame(text, ""))
		p.Expect(reply(bye, status(1011, "")))
		p.ExpectEOF()
		r.expectLogged("level=ERROR", 1)
	})
}

func TestAnOnErrorThatHandlesEverything(t *testing.T) {
	hooks := failWith(errors.New("no"))
	hooks.Error = func(c Conn, _ error) error { return c.Write(websocket.Text("sorry")) }
	simulate(t, hooks, func(r *rig) {
		p := r.open()
		p.Send(frame(text, "") + frame(text, "\xff"))
		r.expectFailure(p, repeat(reply(text, "sorry"), 2), 1007)
	})
}

func TestShutdown(t *testing.T) {
	hooks := Hooks{
		Shutdown: func(c Conn) error { return c.Write(websocket.Text("goodbye")) },
	}
	simulate(t, hooks, func(r *rig) {
		polite, deaf := r.open(), r.openAt(r.Server.CrampedAddr(), "/")
		r.Shutdown()
		polite.Expect(reply(text, "goodbye") + goingAway)
		deaf.Expect(reply(text, "goodbye") + goingAway)
		polite.Send(frame(bye, status(1001, "")))
		polite.ExpectEOF()
		r.expectCause(websocket.CloseError{Code: websocket.GoingAway, Reason: "the server is shutting down"})
		r.Advance(time.Second)
		if deaf.ExpectEOF(); !r.Stopped() {
			t.Error("the server is still running")
		}
	})
}

func TestShutdownWaitsForTheMessageInHand(t *testing.T) {
	simulate(t, Hooks{Message: slowEcho(3 * time.Second)}, func(r *rig) {
		p := r.open()
		p.Send(frame(text, "a"))
		r.Shutdown()
		r.Advance(3*time.Second - 1)
		p.Expect("")
		r.Advance(100 * time.Millisecond)
		p.Expect(reply(text, "a") + goingAway)
	})
}

func slowEcho(d time.Duration) func(Conn, Message) error {
	return func(c Conn, m Message) error {
		return c.Await(func(context.Context) error { time.Sleep(d); return nil }, func(c Conn, _ error) error { return c.Write(m) })
	}
}
