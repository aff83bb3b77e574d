package middleware_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/middleware/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

type Hooks = fixture.Hooks

// A rig is a running server, with one connection to it.
type rig struct {
	*fixture.Server
	*testkit.Client
	t   *testing.T
	log *testkit.Log
	in  *bufio.Reader
}

func serve(t *testing.T, hooks Hooks) *rig {
	t.Helper()
	testkit.NoLeaks(t)
	if hooks.Outer == nil {
		hooks.Outer = passOn
	}
	log := testkit.NewLog(t)
	s, err := fixture.New(fixture.Config{Hooks: &hooks, Logger: log.Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return (&rig{Server: s, t: t, log: log}).another()
}

func (r rig) another() *rig {
	r.Client = testkit.Dial(r.t, r.Addr())
	r.in = bufio.NewReader(r.Client)
	return &r
}

func passOn(next http.Handler) http.Handler { return next }

// around makes middleware of a function.
func around(f func(w http.ResponseWriter, r *http.Request, next http.Handler)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f(w, r, next) })
	}
}

// recording returns middleware that tells what it has seen, and passes that on with a field of its own.
func recording() (func(http.Handler) http.Handler, <-chan *httptest.ResponseRecorder) {
	seen := make(chan *httptest.ResponseRecorder, 16)
	return around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		recorder := httptest.NewRecorder()
		next.ServeHTTP(recorder, r)
		maps.Copy(w.Header(), recorder.Header())
		w.Header().Set("X-Seen", "1")
		w.WriteHeader(recorder.Code)
		say(w, recorder.Body.String())
		seen <- recorder
	}), seen
}

func request(line, body string, fields ...string) string {
	return strings.Join(append([]string{line + " HTTP/1.1", "Host: a", fmt.Sprint("Content-Length: ", len(body))}, fields...), "\r\n") + "\r\n\r\n" + body
}

func chunked(line, body string) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\nSum: 7\r\n\r\n", line, len(body), body)
}

func (r *rig) next() (*http.Response, string) {
	r.t.Helper()
	response, err := http.ReadResponse(r.in, nil)
	testkit.Must(r.t, err)
	body, err := io.ReadAll(response.Body)
	testkit.Must(r.t, err)
	return response, string(body)
}

// expect sends text, and reads a response whose body has part.
func (r *rig) expect(text string, status int, part string) *http.Response {
	r.t.Helper()
	r.Send(text)
	response, body := r.next()
	if response.StatusCode != status || !strings.Contains(body, part) {
		r.t.Fatalf("%.60q got %d %.300q, want %d with %.300q", text, response.StatusCode, body, status, part)
	}
	return response
}

func (r *rig) expectUsable() {
	r.t.Helper()
	r.expect(request("GET /loop", ""), 200, "on the loop")
}

func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func echo(_ context.Context, r http1.Request) (http1.Response, error) {
	return http1.Response{Body: r.Body()}, nil
}

func failing(err error) func(context.Context, http1.Request) (http1.Response, error) {
	return func(context.Context, http1.Request) (http1.Response, error) { return http1.Response{}, err }
}
