package http_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestAnOnErrorThatDoesNotAnswerLeavesItToTheCodec(t *testing.T) {
	simulate(t, func(w world) {
		w.Error = func(fixture.Conn, error) error { return nil }
		w.Route = func(fixture.Conn, http1.Request) error { return &http1.Error{Status: 409} }
		w.Typed = func() error { return errors.New("secret") }
		c := w.dressed()
		c.Send(getHook + request("GET /typed") + "bad\r\n")
		c.ends("409", "500", "400|close")
		w.logged("secret")
	})
}

func TestAnOnErrorMayAnswerLaterOrClose(t *testing.T) {
	type handling struct {
		onError func(fixture.Conn, error) error
		want    []string
	}
	each(t, map[string]handling{
		"Await": {func(c fixture.Conn, _ error) error {
			work := func(context.Context) error { time.Sleep(time.Second); return nil }
			return c.Await(work, func(c fixture.Conn, _ error) error { return c.Write(body("later")) })
		}, []string{"200 later"}},
		"Ref":   {func(c fixture.Conn, _ error) error { return c.Ref().Send(body("later")) }, []string{"200 later"}},
		"Close": {func(c fixture.Conn, _ error) error { c.Close(nil); return nil }, nil},
	}, func(w world, h handling) {
		w.Error = h.onError
		w.Route = func(fixture.Conn, http1.Request) error { return errors.New("secret") }
		c := w.dressed()
		c.Send(getHook)
		w.Advance(time.Second)
		c.gets(h.want...)
		w.logged("")
	})
}

func TestABlockingRouteThatDropsIsAnError(t *testing.T) {
	simulate(t, func(w world) {
		w.Blocking = func(context.Context, http1.Request) (http1.Response, error) { return http1.Response{}, loop.Drop }
		w.Typed = func() error { return loop.Drop }
		c := w.web()
		c.Send(request("GET /blocking") + request("GET /json") + request("DELETE /json"))
		c.gets("500", "500", "500")
		c.goesOn()
		w.logged("the route ended with no response: loop: drop")
	})
}

// Whoever has kept the Conn may yet answer, but not a client that has left.
func TestAStageThatDropsKeepsNoConnectionForGood(t *testing.T) {
	simulate(t, func(w world) {
		w.Stage = func(fixture.Conn, http1.Request) error { return loop.Drop }
		c := w.web()
		c.Send(getHook)
		c.waits()
		c.CloseWrite()
		w.Advance(time.Hour)
		equal(t, "closed", c.Closed() || c.Aborted(), true)
	})
}
