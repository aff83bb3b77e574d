package websocket_test

import (
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/websocket"
)

func TestShutdownHandlesWhatHasArrived(t *testing.T) {
	simulate(t, Hooks{Message: slowEcho(time.Second)}, func(r *rig) {
		p := r.open()
		p.Send(frame(text, "a") + frame(text, "buffered") + fragment(text, "in "))
		p.Send(frame(more, "pieces") + frame(text, "unread"))
		r.Shutdown()
		r.Advance(4*time.Second + 100*time.Millisecond)
		p.Expect(reply(text, "a") + reply(text, "buffered") + reply(text, "in pieces") + reply(text, "unread") + goingAway)
		p.Send(frame(bye, status(1001, "")))
		p.ExpectEOF()
		r.expectLogged("discarded", 0)
	})
}

func TestShutdownHandlesWhatWaitsBehindOutput(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		p, long := r.open(), repeat("a", 100_000)
		p.Stall()
		p.Send(frame(text, long) + frame(text, "b"))
		r.Shutdown()
		r.Advance(5 * time.Second)
		p.Unstall()
		r.Advance(100 * time.Millisecond)
		p.Expect(reply(text, long) + reply(text, "b") + goingAway)
	})
}

func TestAPeerThatKeepsSendingCannotPutOffAShutdown(t *testing.T) {
	simulate(t, Hooks{Message: slowEcho(time.Second)}, func(r *rig) {
		p := r.open()
		p.Send(frame(text, "a"))
		r.Shutdown()
		for range 5 {
			p.Send(repeat(frame(text, "b"), 2))
			r.Advance(time.Second)
		}
		r.expectFailure(p, reply(text, "a")+repeat(reply(text, "b"), 2), 1001)
		r.expectLogged("discarded data", 1)
	})
}

func TestMessagesBehindOurCloseFrameAreLogged(t *testing.T) {
	simulate(t, failWith(&websocket.CloseError{Code: 4000}), func(r *rig) {
		p := r.open()
		p.Send(frame(text, "a") + frame(text, "four") + frame(text, "five.") + frame(bye, ""))
		r.expectFailure(p, "", 4000)
		p.Close()
		r.expectLogged("discarded data", 1)
		r.expectLogged(`input_bytes=9 output_bytes=0 error="websocket: close 4000"`, 1)
	})
}

func TestASlowReaderGetsTheLastMessage(t *testing.T) {
	last := func(c Conn, m Message) error {
		if err := c.Write(m); err != nil {
			return err
		}
		return &websocket.CloseError{}
	}
	simulate(t, Hooks{Message: last}, func(r *rig) {
		p, long := r.open(), repeat("a", 1<<20)
		p.Stall()
		p.Send(frame(text, long))
		r.Advance(time.Minute)
		p.Unstall()
		r.expectFailure(p, reply(text, long), 1000)
	})
}
