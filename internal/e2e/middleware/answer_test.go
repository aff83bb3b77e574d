package middleware_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/middleware/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

var errSecret = errors.New("a secret")

func TestMiddlewareSeesTheRealAnswer(t *testing.T) {
	type onError = func(fixture.Conn, error) error
	teapot := func(c fixture.Conn, _ error) error { return c.Write(http1.Text(418, "handled")) }
	raw := request("GET /api/raw/", "")
	for name, c := range map[string]struct {
		request      string
		err          error
		onError      onError
		status       int
		body, logged string
		closes       bool
	}{
		"a result":              {request: request("POST /api/orders/1", "{}"), status: 200, body: `"id":"1"`},
		"a bad body":            {request: request("POST /api/orders/1", `{"count":"x"}`), status: 400, body: "count"},
		"a broken rule":         {request: request("GET /api/search/1", ""), status: 400, body: `"name":"X-Tenant"`},
		"the router's 404":      {request: request("GET /api/nothing", ""), status: 404, body: `{"error"`},
		"its 405":               {request: request("GET /api/orders/1", ""), status: 405},
		"its redirect":          {request: request("GET /api/raw", ""), status: 307},
		"a default route":       {request: request("GET /api/legacy/v1/old", ""), status: 200, body: "v1"},
		"a 405 in its place":    {request: request("PUT /api/legacy/v1/new", ""), status: 405},
		"an error with status":  {request: raw, err: &http1.Error{Status: 429, Message: "slow down"}, status: 429, body: "slow down"},
		"another error":         {request: raw, err: errSecret, status: 500, logged: `route=/api/raw/{rest...}`},
		"what OnError writes":   {request: raw, err: errSecret, onError: teapot, status: 418, body: "handled"},
		"an OnError that won't": {request: raw, err: errSecret, onError: func(fixture.Conn, error) error { return nil }, status: 500, logged: "a secret"},
		"one that closes": {request: raw, err: errSecret, status: 418, closes: true, onError: func(c fixture.Conn, err error) error {
			defer c.Close(err)
			return teapot(c, err)
		}},
		"one that awaits": {request: raw, err: errSecret, status: 418, onError: func(c fixture.Conn, _ error) error {
			return c.Await(func(context.Context) error { return nil }, teapot)
		}},
		"one that streams": {request: raw, err: errSecret, status: 502, body: "ab", onError: func(c fixture.Conn, _ error) error {
			return errors.Join(c.Write(http1.Response{Status: 502, Part: http1.First, Body: []byte("a")}), c.Write(http1.Response{Part: http1.Last, Body: []byte("b")}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			outer, seen := recording()
			r := serve(t, Hooks{Outer: outer, Raw: failing(c.err), Error: c.onError, Plain: func(w http.ResponseWriter, r *http.Request) { say(w, r.PathValue("version")) }})
			response := r.expect(c.request, c.status, c.body)
			inside := testkit.Receive(t, "the middleware", seen)
			if inside.Code != c.status || !strings.Contains(inside.Body.String(), c.body) || inside.Header().Get("X-Stamp") != "" {
				t.Errorf("the middleware saw %d %v %q", inside.Code, inside.Header(), inside.Body)
			}
			if h := response.Header; h.Get("X-Seen") == "" || len(h["X-Stamp"]) != 1 || len(h["X-Request-Id"]) != 1 {
				t.Errorf("the client got %v", h)
			}
			if c.logged != "" {
				r.log.Await(t, c.logged)
			}
			if c.closes {
				r.Rest()
			} else {
				r.expectUsable()
			}
		})
	}
}

func TestTheRoutesFieldsJoinThoseOfMiddleware(t *testing.T) {
	r := serve(t, Hooks{
		Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			for _, name := range []string{"Set-Cookie", "Cache-Control", "Content-Type", "X-Own"} {
				w.Header().Set(name, "outer")
			}
			next.ServeHTTP(w, r)
			say(w, " and more")
		}),
		Raw: func(context.Context, http1.Request) (http1.Response, error) {
			return http1.Response{Status: 201, ContentType: "a/b", Body: []byte("body"), Header: []http1.Field{
				{Name: "set-cookie", Value: "route"}, {Name: "cache-control", Value: "a"}, {Name: "Cache-Control", Value: "b"},
			}}, nil
		},
	})
	h := r.expect(request("GET /api/raw/", ""), 201, "body and more").Header
	if got := slices.Concat(h["Set-Cookie"], h["Cache-Control"], h["Content-Type"], h["X-Own"]); fmt.Sprint(got) != "[outer route a b a/b outer]" {
		t.Errorf("got %q", got)
	}
}

func TestPanics(t *testing.T) {
	r := serve(t, Hooks{
		Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.RawQuery == "recover" {
				defer func() { http.Error(w, fmt.Sprint(recover()), http.StatusBadGateway) }()
			}
			next.ServeHTTP(w, r)
		}),
		Raw: func(context.Context, http1.Request) (http1.Response, error) { panic("the route's") },
	})
	r.expect(request("GET /api/raw/?recover", ""), 502, "the route's")
	r.expect(request("GET /api/raw/", ""), 500, "")
	r.log.Await(t, "handler panicked")
}

func TestHijackThroughMiddleware(t *testing.T) {
	r := serve(t, Hooks{Plain: func(w http.ResponseWriter, _ *http.Request) {
		if c, _, err := http.NewResponseController(w).Hijack(); err == nil {
			say(c, "raw")
			_ = c.Close()
		}
	}})
	r.Send(request("GET /api/plain", ""))
	if got := r.Rest(); got != "raw" {
		t.Errorf("got %q", got)
	}
}
