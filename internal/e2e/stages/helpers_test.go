package stages_test

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// kinds has the path of each kind of route.
var kinds = []string{"/conn", "/reply", "/blocking", "/typed/7", "/std"}

// A world is the server on the fake clock.
type world struct {
	*looptest.Network[*fixture.Server]
	*fixture.Hooks
	t     *testing.T
	log   *testkit.Log
	spans *recorder
}

func noVariables(string) (string, bool) { return "", false }

func simulate(t *testing.T, test func(w world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := world{Hooks: new(fixture.Hooks), t: t, log: testkit.NewLog(t), spans: new(recorder)}
		w.answers(http1.Text(200, "ok"))
		w.Network = looptest.Start(t, fixture.New, fixture.Config{
			Hooks: w.Hooks, Threads: 1, Logger: w.log.Logger(), TracerProvider: w.spans, LookupEnv: noVariables,
		})
		test(w)
	})
}

// each runs a subtest for each case, in a world of its own.
func each[C any](t *testing.T, cases map[string]C, test func(w world, c C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { simulate(t, func(w world) { test(w, c) }) })
	}
}

func eachKind(t *testing.T, test func(w world, path string)) {
	t.Helper()
	for _, path := range kinds {
		t.Run(path[1:], func(t *testing.T) { simulate(t, func(w world) { test(w, path) }) })
	}
}

func (w world) answers(r http1.Response) {
	w.Answer = func(context.Context) (http1.Response, error) { return r, nil }
}

// writes makes the route /conn write the parts.
func (w world) writes(parts ...http1.Response) {
	w.Route = func(c fixture.Conn, _ http1.Request) error {
		for _, part := range parts {
			if err := c.Write(part); err != nil {
				return err
			}
		}
		return nil
	}
}

// logged fails unless one line of the log has all the texts.
func (w world) logged(texts ...string) {
	w.t.Helper()
	synctest.Wait()
	for line := range strings.Lines(w.log.String()) {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return
		}
	}
	w.t.Fatalf("no line of the log has %q", texts)
}

func (w world) web() client     { return client{w.DialTo(w.Server.WebAddr()), w.t} }
func (w world) open() client    { return client{w.DialTo(w.Server.OpenAddr()), w.t} }
func (w world) grouped() client { return client{w.DialTo(w.Server.GroupedAddr()), w.t} }

type client struct {
	*looptest.Peer
	t *testing.T
}

func request(methodAndTarget string, fields ...string) string {
	return strings.Join(slices.Concat([]string{methodAndTarget + " HTTP/1.1", "Host: h"}, fields, []string{"", ""}), "\r\n")
}

func (c client) ask(methodAndTarget string, fields ...string) response {
	c.t.Helper()
	c.Send(request(methodAndTarget, fields...))
	method, _, _ := strings.Cut(methodAndTarget, " ")
	return c.responses(method, 1)[0]
}

// responses fails unless just n have arrived.
func (c client) responses(method string, n int) (all []response) {
	c.t.Helper()
	in := bufio.NewReader(strings.NewReader(c.Output()))
	for range n {
		all = append(all, readResponse(c.t, in, method))
	}
	if rest, _ := io.ReadAll(in); len(rest) > 0 {
		c.t.Fatalf("more output: %.200q", rest)
	}
	return all
}

// A response has been read by the standard library, and inflated.
type response struct {
	*http.Response
	t    testing.TB
	body string
	size int // of the body as it was sent
}

func readResponse(t testing.TB, in *bufio.Reader, method string) response {
	t.Helper()
	r, err := http.ReadResponse(in, &http.Request{Method: method})
	testkit.Must(t, err)
	sent, err := io.ReadAll(r.Body)
	testkit.Must(t, err)
	body := sent
	if r.Header.Get("Content-Encoding") == "gzip" && method != "HEAD" {
		z, err := gzip.NewReader(strings.NewReader(string(sent)))
		testkit.Must(t, err)
		body, err = io.ReadAll(z)
		testkit.Must(t, err)
	}
	return response{r, t, string(body), len(sent)}
}

// is checks the status, and that each field has one line, or none if its value is empty.
func (r response) is(status int, fields ...string) response {
	r.t.Helper()
	equal(r.t, "the status", r.StatusCode, status)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, ":")
		equal(r.t, name, strings.Join(r.Header.Values(name), "|"), strings.TrimSpace(value))
	}
	return r
}

func (r response) says(body string) {
	r.t.Helper()
	equal(r.t, "the body", r.body, body)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got: %.300q\nwant: %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func fields(lines ...string) (header []http1.Field) {
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header = append(header, http1.Field{Name: name, Value: value})
	}
	return header
}

// prose returns n bytes that compress about as well as JSON, and need no escape in it.
func prose(n int) string {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	var b []byte
	for len(b) < n {
		b = fmt.Appendf(b, "id %d, name item %d of the list, price %d, in stock; ", random.IntN(1e6), random.IntN(100), random.IntN(500))
	}
	return string(b[:n])
}

// noise returns n bytes that do not compress.
func noise(n int) string {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // which never fails
	return string(b)
}

// listen starts the server on real sockets.
func listen(t testing.TB, config fixture.Config) *fixture.Server {
	t.Helper()
	config.Threads, config.Logger = 1, testkit.NewLog(t).Logger()
	if config.LookupEnv == nil {
		config.LookupEnv = noVariables
	}
	s, err := fixture.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}
