package connections

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// An upgrade is the handlers that a test switches to. They echo, and report
// their OnOpen and OnClose.
type upgrade struct {
	Script
	witness Witness // the latest
	opened  chan Conn
	closed  chan error
}

func newUpgrade(hooks Hooks) *upgrade {
	u := &upgrade{Script: Script{Hooks: hooks}, opened: make(chan Conn, 8), closed: make(chan error, 8)}
	u.Open = func(c Conn) error { u.opened <- c; return call(hooks.Open, c) }
	u.Close = func(_ Conn, cause error) { u.closed <- cause }
	return u
}

// from returns the script of the first pipeline, in which "up" runs f.
func (u *upgrade) from(f func(Conn) error) Script {
	return Script{Witness: func(w Witness) error { u.witness = w; return nil }, Hooks: Hooks{Message: when("up", f)}}
}

func (u *upgrade) toRaw(c Conn) error { return u.witness.Raw.Switch(c, Plain{basic{hooks: &u.Hooks}}) }

func (u *upgrade) toFull(c Conn) error { return u.witness.Full.Switch(c, new(NewLast(&u.Script))) }

// withAndWithoutTLS runs test on each of the listeners that have upgrades.
func withAndWithoutTLS(t *testing.T, test func(t *testing.T, connect func(*server) peer)) {
	t.Run("plain", func(t *testing.T) { test(t, func(s *server) peer { return s.connect(s.SwitchingAddr()) }) })
	t.Run("tls", func(t *testing.T) { test(t, func(s *server) peer { return s.connect(s.SecureAddr()) }) })
}

func TestSwitchKeepsTheOrderOfBothStreams(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u := newUpgrade(Hooks{Open: say("<")})
		s := start(t, u.from(func(c Conn) error { return errors.Join(say("before")(c), u.toRaw(c), say("after")(c)) }))
		p := connect(s)
		p.Send("one\nup\nraw\r\nup\nno line")
		p.Expect("one\nbefore\nafter\n<raw\r\nup\nno line")
		s.expectClose(loop.ErrSwitched)

		c := testkit.Receive(t, "OnOpen", u.opened)
		p.on(func(Conn) {
			equal(t, "the remote address", c.RemoteAddr().String(), p.LocalAddr().String())
			equal(t, "the local address", c.LocalAddr().String(), p.RemoteAddr().String())
		})
		equal(t, "the loop's connections", c.Loop().Connections(), 1)
		p.ping()
		p.CloseWrite()
		equal(t, "the rest", p.Rest(), "")
		is(t, "the new handler's cause", testkit.Receive(t, "OnClose", u.closed), nil)
	})
}

func TestSwitchEndsTheOldHandles(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u := newUpgrade(Hooks{})
		s := start(t, u.from(func(c Conn) error {
			c.Pause() // which is the old handlers' own
			err := u.toRaw(c)
			if u.toFull(c) == nil {
				t.Error("a second Switch was accepted")
			}
			return err
		}))
		p := connect(s)
		p.Send("up\n")
		s.expectClose(loop.ErrSwitched)
		is(t, "Send", p.c.Ref().Send([]byte("stale")), loop.ErrClosed)
		p.on(func(c Conn) {
			for what, err := range map[string]error{"Write": say("stale")(c), "CloseWrite": c.CloseWrite(), "Await": c.Await(noWork, nil), "Switch": u.toRaw(c)} {
				is(t, what, err, loop.ErrClosed)
			}
			c.Pause()
			c.Close(errTest)
			c.Abort(errTest)
		})
		p.ping()
		testkit.Must(t, testkit.Receive(t, "OnOpen", u.opened).Ref().Send([]byte("fresh")))
		p.Expect("fresh")
	})
}

func TestSwitchAgain(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		third := newUpgrade(Hooks{Open: say("third ")})
		var second *upgrade
		var sessions []*Session
		second = newUpgrade(Hooks{Message: when("again", func(c Conn) error { third.witness = second.witness; return third.toRaw(c) })})
		script := second.from(second.toFull)
		script.Witness = func(w Witness) error { second.witness, sessions = w, append(sessions, w.Session); return nil }
		s := start(t, script)
		p := connect(s)
		p.Send("up\nsecond\nagain\nraw")
		p.Expect("second\nthird raw")
		is(t, "the second handler's cause", testkit.Receive(t, "OnClose", second.closed), loop.ErrSwitched)
		equal(t, "the handlers that opened", s.saw("open"), "codec first second")
		equal(t, "the handlers that closed", s.saw("close"), "second first codec")
		p.on(func(Conn) {
			equal(t, "the new pipeline has connection state of its own", len(sessions) == 2 && sessions[0] != sessions[1], true)
		})
	})
}

func TestSwitchWaitsForAwait(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u, g := newUpgrade(Hooks{}), newGate()
		s := start(t, u.from(func(c Conn) error {
			return errors.Join(u.toRaw(c), c.Await(g.work, func(c Conn, _ error) error { return say("then")(c) }))
		}))
		p := connect(s)
		p.Send("up\nraw")
		g.reached(t)
		p.turn()
		s.expectOpen()
		g.open()
		p.Expect("then\nraw")
		s.expectClose(loop.ErrSwitched)
	})
}

func TestSwitchFromThenAndFromATask(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u := newUpgrade(Hooks{})
		s := start(t, u.from(func(c Conn) error { return c.Await(noWork, func(c Conn, _ error) error { return u.toRaw(c) }) }))
		p := connect(s)
		p.Send("up\nraw")
		p.Expect("raw")

		p = connect(s)
		p.Send("one\nhalf a line")
		p.Expect("one\n")
		p.on(func(c Conn) { is(t, "Switch", u.toRaw(c), nil) })
		p.Expect("half a line")
	})
}

func TestSwitchInOnOpen(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u := newUpgrade(Hooks{})
		script := u.from(nil)
		script.Open = u.toRaw
		s := start(t, script)
		p := connect(s)
		p.Send("no line")
		p.Expect("no line")
		s.expectClose(loop.ErrSwitched)
	})
}

func TestCloseBeforeTheSwitch(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u := newUpgrade(Hooks{})
		s := start(t, u.from(func(c Conn) error { return errors.Join(say("bye")(c), u.toRaw(c), errTest) }))
		p := connect(s)
		p.Send("up\nraw")
		p.Expect("bye\n")
		p.expectReset()
		s.expectClose(errTest)
		is(t, "the new handler's cause", testkit.Receive(t, "OnClose", u.closed), errTest)
		equal(t, "the new handler's OnOpens", len(u.opened), 0)
	})
}

func TestResetWhileTheSwitchWaits(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u, g := newUpgrade(Hooks{}), newGate()
		s := start(t, u.from(func(c Conn) error { return errors.Join(u.toRaw(c), c.Await(g.work, nil)) }))
		p := connect(s)
		p.Send("up\n")
		g.reached(t)
		p.crash()
		cause := s.cause()
		equal(t, "the old handler was told of the reset", cause != nil && !errors.Is(cause, loop.ErrSwitched), true)
		is(t, "the new handler's cause", testkit.Receive(t, "OnClose", u.closed), cause)
	})
}

func TestFailedConstructorLeavesTheOldPipeline(t *testing.T) {
	u, built := newUpgrade(Hooks{}), 0
	script := u.from(func(c Conn) error { is(t, "Switch", u.toRaw(c), errTest); return nil })
	script.Witness = func(w Witness) error {
		if u.witness, built = w, built+1; built > 1 {
			return errTest
		}
		return nil
	}
	s := start(t, script)
	p := s.connect(s.SwitchingAddr())
	p.Send("up\nstill lines\r\n")
	p.Expect("still lines\n")
	equal(t, "the new handler's callbacks", len(u.opened)+len(u.closed), 0)
}

func TestEOFRightAfterTheSwitchingMessage(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		u := newUpgrade(Hooks{EOF: func(c Conn) error { defer c.Close(nil); return say("eof")(c) }})
		s := start(t, u.from(u.toFull))
		for input, want := range map[string]string{"up\n": "eof\n", "up\nlast\n": "last\neof\n"} {
			p := connect(s)
			release := p.block() // so that the end is there with the message
			p.Send(input)
			p.CloseWrite()
			release()
			equal(t, "the output", p.Rest(), want)
			s.expectClose(loop.ErrSwitched)
			is(t, "the new handler's cause", testkit.Receive(t, "OnClose", u.closed), nil)
		}
	})
}

func TestBackpressureOutlastsTheSwitch(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		handled, writable := 0, make(chan bool, 1)
		u := newUpgrade(Hooks{
			Message: func(c Conn, msg []byte) error { handled += len(msg); return c.Write(msg) },
			Writable: func(Conn) error {
				if handled == 0 {
					writable <- true
				}
				return nil
			},
		})
		s := start(t, u.from(func(c Conn) error { return errors.Join(say(big)(c), u.toRaw(c)) }))
		p := connect(s)
		p.pour("up\n" + big)
		p.c = testkit.Receive(t, "OnOpen", u.opened)
		p.turn()
		p.on(func(c Conn) {
			equal(t, "Writable", c.Writable(), false)
			equal(t, "the bytes handled under pressure", handled, 0)
		})
		equal(t, "the output", p.Rest(), big+"\n"+big)
		testkit.Receive(t, "OnWritable", writable)
	})
}

// simulate runs the server on looptest, and connects to the listener with upgrades.
func simulate(t *testing.T, script Script) (*looptest.Network[*Server], *looptest.Peer) {
	n := looptest.Start(t, New, Config{Threads: 1, Script: &script, SecureTLS: serverTLS})
	return n, n.DialTo(n.Server.SwitchingAddr())
}

func TestSwitchStopsTheOldTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := newUpgrade(Hooks{Open: func(c Conn) error { c.After(2*time.Second, say("new")); return nil }})
		n, p := simulate(t, u.from(func(c Conn) error {
			c.After(time.Second, func(Conn) error { t.Error("an old timer ran"); return nil })
			return u.toRaw(c)
		}))
		p.Send("up\nborrowed")
		p.Expect("borrowed")
		n.Advance(time.Minute)
		p.Expect("new")
	})
}

func TestShutdownReachesTheNewPipeline(t *testing.T) {
	for name, want := range map[string]string{"raw": "last\n", "full": "bye\nlast\n"} {
		synctest.Test(t, func(t *testing.T) {
			u := newUpgrade(Hooks{Shutdown: func(c Conn) error {
				c.After(time.Second, func(c Conn) error { c.Close(nil); return nil })
				return say("bye")(c)
			}})
			to := map[string]func(Conn) error{"raw": u.toRaw, "full": u.toFull}[name]
			slow := func(context.Context) error { time.Sleep(time.Second); return nil }
			n, p := simulate(t, u.from(func(c Conn) error { return errors.Join(to(c), c.Await(slow, nil)) }))
			p.Send("up\nlast\n")
			testkit.Must(t, n.Wait())
			p.Expect(want)
			p.ExpectEOF()
			is(t, "the new handler's cause", <-u.closed, nil)
		})
	}
}

func TestSwitchAfterCloseWrite(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, connect func(*server) peer) {
		var heard strings.Builder
		u := newUpgrade(Hooks{Message: func(c Conn, msg []byte) error {
			is(t, "Write", c.Write(msg), loop.ErrClosed)
			heard.Write(msg)
			return nil
		}})
		s := start(t, u.from(func(c Conn) error { return errors.Join(say("all")(c), c.CloseWrite(), u.toRaw(c)) }))
		p := connect(s)
		p.Send("up\n")
		equal(t, "the output", p.Rest(), "all\n")
		_, err := io.WriteString(p, "more")
		testkit.Must(t, err)
		p.CloseWrite()
		is(t, "the new handler's cause", testkit.Receive(t, "OnClose", u.closed), nil)
		equal(t, "what it heard", heard.String(), "more")
	})
}
