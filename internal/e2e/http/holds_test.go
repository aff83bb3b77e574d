package http_test

import (
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func resumes(c fixture.Conn) error { c.Resume(); return nil }

func TestTheCodecLeavesAHandlersPause(t *testing.T) {
	simulate(t, func(w world) {
		w.Route = func(c fixture.Conn, _ http1.Request) error {
			c.After(time.Second, func(c fixture.Conn) error {
				c.Pause()
				c.After(time.Hour, resumes)
				return c.Write(body("first"))
			})
			return nil
		}
		c := w.web()
		c.Send(getHook + getHello)
		w.Advance(time.Hour)
		c.gets("200 first")
		w.Advance(time.Second)
		c.gets("200 hello")
	})
}

func TestAHandlersPauseIsNotTheClientsDelay(t *testing.T) {
	for _, pause := range []time.Duration{30 * time.Second, 40 * time.Second, time.Hour} {
		each(t, map[string]struct{ first, rest, want string }{
			"a chunked body": {request("POST /echo", chunked), chunks("sent"), "200 sent"},
			"a large body":   {request("POST /echo", sized(1<<17)), strings.Repeat("x", 1<<17), "200"},
		}, func(w world, x struct{ first, rest, want string }) {
			w.Stage = func(c fixture.Conn, _ http1.Request) error {
				c.Pause()
				c.After(pause, resumes)
				return nil
			}
			c := w.web()
			c.Send(x.first)
			c.Send(x.rest)
			w.Advance(pause)
			c.gets(x.want)
		})
	}
}

func TestAShutdownAnswersThePipelineThatHadArrived(t *testing.T) {
	simulate(t, func(w world) {
		c, later := w.web(), post("/later", "a")
		c.Send(later + later)
		c.Send(later)
		w.Shutdown()
		w.Advance(time.Millisecond)
		c.Send(later) // too late
		w.Advance(time.Second)
		c.ends("200 a", "200 a", "200 a|close")
	})
}
