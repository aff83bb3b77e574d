package stages_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func identity(ctx context.Context) string {
	return fmt.Sprint(ctx.Value(fixture.UserKey{}), " ", http1.RequestID(ctx))
}

func TestEveryContextHasItsOwnRequestsValues(t *testing.T) {
	eachKind(t, func(w world, path string) {
		var seen []string
		w.Await = func(ctx context.Context) error { seen = append(seen, "await "+identity(ctx)); return nil }
		w.Answer = func(ctx context.Context) (http1.Response, error) {
			seen = append(seen, identity(ctx))
			return http1.Text(200, "ok"), nil
		}
		c := w.web()
		c.Send(request("GET "+path, "User: ann", "X-Request-Id: 1") +
			request("GET "+path, "User: bob", "X-Request-Id: 2", "Await: yes") +
			request("GET "+path, "User: cy", "X-Request-Id: 3", "Transfer-Encoding: chunked") + "0\r\n\r\n")
		for i, r := range c.responses("GET", 3) {
			r.is(200, fmt.Sprint("X-Request-Id: ", i+1))
		}
		equal(w.t, "the contexts", strings.Join(seen, ", "), "ann 1, await bob 2, bob 2, cy 3")
	})
}

func TestAContextThatIsFirstUsedAfterItsEndHasTheValues(t *testing.T) {
	simulate(t, func(w world) {
		var kept context.Context
		w.Answer = func(ctx context.Context) (http1.Response, error) { kept = ctx; return http1.Response{}, nil }
		c := w.web()
		c.ask("GET /blocking", "User: ann", "X-Request-Id: 1")
		first := kept
		c.ask("GET /blocking", "User: bob")
		equal(w.t, "the values", identity(first), "ann 1")
		equal(w.t, "the error", first.Err(), context.Canceled)
	})
}

func TestValuesBringNoEnd(t *testing.T) {
	simulate(t, func(w world) {
		w.Route = func(c fixture.Conn, r http1.Request) error {
			ctx, cancel := context.WithCancel(r.Values())
			r.SetValues(ctx)
			cancel()
			return c.Await(context.Context.Err, func(c fixture.Conn, err error) error { return c.Write(http1.Text(200, fmt.Sprint(err))) })
		}
		w.web().ask("GET /conn").says("<nil>")
	})
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

func TestOnlyASaneIDIsTaken(t *testing.T) {
	simulate(t, func(w world) {
		c, made := w.web(), map[string]bool{}
		for _, id := range []string{"a", "Root=1-67891233-abcdef;Parent=53995c", "|4bf9.1_x/Q+Z==", strings.Repeat("x", 128)} {
			c.ask("GET /conn", "x-request-id: "+id).is(200, "X-Request-Id: "+id)
		}
		for _, id := range []string{"", "a b", `a"b`, "<b>", "a,b", "é", "a\tb", "a[", "`", strings.Repeat("x", 129)} {
			got := c.ask("GET /conn", "X-Request-Id: "+id).Header.Get("X-Request-Id")
			if !uuid.MatchString(got) || made[got] {
				w.t.Errorf("%q has become %q", id, got)
			}
			made[got] = true
		}
		if got := w.open().ask("GET /", "X-Trace: mine").is(200, "X-Request-Id:").Header.Get("X-Trace"); !uuid.MatchString(got) {
			w.t.Errorf("with ignore_incoming the id is %q", got)
		}
	})
}

func TestTheIDIsOnTheFinalResponseOnceAndInTheAccessLog(t *testing.T) {
	simulate(t, func(w world) {
		w.writes(http1.Response{Status: 103}, http1.Response{Header: fields("x-request-id: upstream")})
		c := w.web()
		c.Send(request("GET /conn", "X-Request-Id: r1"))
		all := c.responses("GET", 2)
		all[0].is(103, "X-Request-Id:")
		all[1].is(200, "X-Request-Id: r1")
		w.logged("msg=request", "status=200", "request_id=r1")
	})
}

func TestTheLogNamesTheRequestThatFailed(t *testing.T) {
	eachKind(t, func(w world, path string) {
		route := "route=" + path
		if path == "/typed/7" {
			route = `route="GET /typed/{id}"`
		}
		w.Answer = func(context.Context) (http1.Response, error) { return http1.Response{}, errors.New("no\nluck") }
		w.web().ask("GET "+path, "X-Request-Id: r1").is(500)
		w.logged("method=GET", route, "request_id=r1", `no\nluck`)
		w.Answer = func(context.Context) (http1.Response, error) { panic("oops") }
		w.web().ask("GET "+path, "X-Request-Id: r2").is(500)
		w.logged("level=ERROR", "method=GET", route, "request_id=r2", "oops")
	})
}

func TestTheLogBlamesNoOtherRequest(t *testing.T) {
	simulate(t, func(w world) {
		w.Reply = func(loop.Reply[http1.Response]) error { return nil }
		w.Route = func(c fixture.Conn, _ http1.Request) error {
			c.After(time.Second, func(fixture.Conn) error { return errors.New("late") })
			return c.Write(http1.Response{})
		}
		c := w.web()
		c.ask("GET /conn", "X-Request-Id: first")
		c.Send(request("GET /reply", "X-Request-Id: second"))
		w.Advance(time.Second)
		w.logged("error=late")
		if log := w.log.String(); strings.Contains(log, "second") {
			w.t.Error(log)
		}
		c.Reset()
	})
}
