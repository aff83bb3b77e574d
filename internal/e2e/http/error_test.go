package http_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

type ownError int

func (ownError) Error() string     { return "my own" }
func (e ownError) HTTPStatus() int { return int(e) }

func TestErrorsAreAnswered(t *testing.T) {
	type failure struct {
		err               error
		status, text, log string
	}
	const opaque = "Internal Server Error"
	each(t, map[string]failure{
		"Error":      {&http1.Error{Status: 409, Message: "taken"}, "409", "taken", ""},
		"no message": {&http1.Error{Status: 410}, "410", "Gone", ""},
		"wrapped":    {fmt.Errorf("secret: %w", &http1.Error{Status: 422, Message: "no"}), "422", "no", ""},
		"own type":   {ownError(402), "402", "my own", ""},
		"no failure": {ownError(200), "500", opaque, "my own"},
		"other":      {errors.New("secret"), "500", opaque, "secret"},
		"deadline":   {fmt.Errorf("secret: %w", context.DeadlineExceeded), "504", "Gateway Timeout", "secret"},
		"no route":   {loop.ErrNoRoute, "404", "Not Found", ""},
		"full":       {loop.ErrFull, "503", "Service Unavailable", "full"},
		"bad header": {&http1.Error{Status: 401, Header: fields("a b", "")}, "500", opaque, "cannot be the name"},
	}, func(w world, f failure) {
		w.Route = func(c fixture.Conn, r http1.Request) error {
			if r.Query("late") == nil {
				return f.err
			}
			c.After(time.Second, func(fixture.Conn) error { return f.err })
			return nil
		}
		w.Blocking = func(context.Context, http1.Request) (http1.Response, error) { return body("no"), f.err }
		w.Typed = func() error { return f.err }
		c := w.web()
		c.Send(getHook + request("GET /blocking") + request("GET /json") + request("DELETE /json"))
		text := f.status + " " + f.text + "\n|Content-Type: text/plain; charset=utf-8"
		json := fmt.Sprintf(`%s {"error":%q}|Content-Type: application/json`, f.status, f.text)
		c.gets(text, text, json, json)
		c.goesOn()
		c.Send(request("GET /hook?late"))
		w.Advance(time.Second)
		c.gets(text)
		c.goesOn()
		w.logged(f.log)
	})
}

func TestAnErrorHasNoBodyForAHead(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.Send(request("HEAD /none") + request("HEAD /hello", "no colon"))
		c.wire("HTTP/1.1 404 Not Found|Content-Type: application/json|X-Content-Type-Options: nosniff|Content-Length: 21||" +
			"HTTP/1.1 400 Bad Request|Content-Type: text/plain; charset=utf-8|X-Content-Type-Options: nosniff|Connection: close|Content-Length: 23||")
	})
}

func TestTheCodecsOwnAnswerCanBeTheLast(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.Send("GET /none HTTP/1.0\r\n\r\n")
		c.ends("404|close")
	})
}

func TestPanics(t *testing.T) {
	each(t, map[string]string{
		"stage":                request("GET /hello", "Guard: panic"),
		"stage, body pending":  request("POST /echo", "Guard: panic", chunked),
		"route":                getHook,
		"route, body was read": request("POST /hook", chunked) + chunks("a"),
		"blocking":             request("GET /blocking"),
		"typed":                request("GET /json"),
	}, func(w world, input string) {
		secret := &http1.Error{Status: 418, Message: "in the route"}
		w.Route = func(fixture.Conn, http1.Request) error { panic(secret) }
		w.Blocking = func(context.Context, http1.Request) (http1.Response, error) { panic(secret) }
		w.Typed = func() error { panic(secret) }
		var cause error
		w.Close = func(err error) { cause = err }
		c, other := w.web(), w.web()
		c.Send(getHello + input + getHello)
		c.ends("200 hello", "500|close")
		if _, ok := errors.AsType[*loop.PanicError](cause); !ok {
			w.t.Errorf("closed with %v", cause)
		}
		other.goesOn()
		w.logged("panic: in the")
		equal(w.t, "lines in the log", strings.Count(w.log.String(), "level=ERROR"), 1)
	})
}

func TestAFullPoolIs503(t *testing.T) {
	simulate(t, func(w world) {
		release := make(chan struct{})
		w.Blocking = func(context.Context, http1.Request) (http1.Response, error) { <-release; return body("done"), nil }
		running, queued, c := w.web(), w.web(), w.web()
		running.Send(request("GET /blocking"))
		queued.Send(request("GET /blocking"))
		c.Send(request("GET /blocking") + request("GET /json") + request("GET /hello", "Guard: await") + getHello)
		c.gets("503", `503 {"error":"Service Unavailable"}`, "503", "200 hello")
		close(release)
		running.gets("200 done")
		queued.gets("200 done")
	})
}

func TestTheCodecsAnswersPassTheStages(t *testing.T) {
	simulate(t, func(w world) {
		w.Route = func(fixture.Conn, http1.Request) error { return ownError(409) }
		c := w.dressed()
		c.Send(getHook + request("PUT /hook") + request("GET /./hook") + request("OPTIONS *") + "bad\r\n")
		c.ends("409|Stamp: yes", "405|Stamp: yes", "307|Stamp: yes", "200 |Stamp: yes", "400|Stamp: yes|close")
	})
}

func TestAStageThatFailsEveryWrite(t *testing.T) {
	simulate(t, func(w world) {
		w.Write = func(http1.Response) error { return errors.New("out of ink") }
		c := w.dressed()
		c.Send(post("/echo", "a"))
		c.gets("500|Stamp: ")
		w.logged("out of ink")
		w.Write = nil
		c.goesOn()
	})
}

// It sees bad input first, and can answer that as it does any other error.
func TestAHandlersOnError(t *testing.T) {
	type failure struct {
		input string
		then  func(world, client)
		want  string
	}
	nothing := func(world, client) {}
	hangUp := func(_ world, c client) { c.CloseWrite() }
	failures := map[string]failure{
		"route":          {getHook, nothing, "409"},
		"malformed":      {"bad\r\n", nothing, "400"},
		"bad chunk":      {withChunks("z\r\n"), nothing, "400"},
		"timeout":        {"GET", func(w world, _ client) { w.Advance(10 * time.Second) }, "408"},
		"cut in a head":  {"GET", hangUp, "400"},
		"cut in a body":  {request("POST /echo", sized(2)) + "a", hangUp, "400"},
		"cut in a chunk": {withChunks("2\r\na"), hangUp, "400"},
		"cut in a size":  {withChunks("2"), hangUp, "400"},
	}
	run := func(w world, f failure, want string) {
		w.Route = func(fixture.Conn, http1.Request) error { return &http1.Error{Status: 409} }
		var cause error
		w.Close = func(err error) { cause = err }
		c := w.dressed()
		c.Send(f.input)
		if f.then(w, c); f.want == "409" {
			c.gets(want)
			c.goesOn()
			return
		}
		c.ends(want + "|close")
		w.Advance(time.Second)
		if _, ok := errors.AsType[*loop.DecodeError](cause); !ok || errors.Is(cause, io.ErrUnexpectedEOF) != strings.Contains(w.t.Name(), "cut") {
			w.t.Errorf("closed with %v", cause)
		}
		w.logged("")
	}
	t.Run("answers", func(t *testing.T) {
		each(t, failures, func(w world, f failure) {
			w.Error = func(c fixture.Conn, err error) error {
				known, _ := errors.AsType[*http1.Error](err)
				return c.Write(http1.Text(known.Status, "mine"))
			}
			run(w, f, f.want+" mine")
		})
	})
	t.Run("wraps", func(t *testing.T) {
		each(t, failures, func(w world, f failure) {
			w.Error = func(_ fixture.Conn, err error) error { return fmt.Errorf("seen: %w", err) }
			run(w, f, f.want)
		})
	})
}
