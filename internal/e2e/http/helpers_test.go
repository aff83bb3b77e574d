package http_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A world is the test site on the fake clock.
type world struct {
	*looptest.Network[*fixture.Server]
	*fixture.Hooks
	t   *testing.T
	log *testkit.Log
}

func simulate(t *testing.T, test func(w world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		hooks, log := new(fixture.Hooks), testkit.NewLog(t)
		test(world{looptest.Start(t, fixture.New, fixture.Config{Hooks: hooks, Threads: 1, Logger: log.Logger()}), hooks, t, log})
	})
}

// each runs a subtest for each case, in a world of its own.
func each[C any](t *testing.T, cases map[string]C, test func(w world, c C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { simulate(t, func(w world) { test(w, c) }) })
	}
}

func (w world) web() client     { return client{w.Dial(), w.t} }
func (w world) tight() client   { return client{w.DialTo(w.Server.TightAddr()), w.t} }
func (w world) dressed() client { return client{w.DialTo(w.Server.DressedAddr()), w.t} }
func (w world) keyed() client   { return client{w.DialTo(w.Server.KeyedAddr()), w.t} }

// writes makes the route /hook write the parts.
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

// defers makes the route /hook leave its response to the test.
func (w world) defers() (write func(http1.Response)) {
	var ref loop.Ref[http1.Response]
	w.Route = func(c fixture.Conn, _ http1.Request) error { ref = c.Ref(); return nil }
	return func(r http1.Response) {
		w.t.Helper()
		synctest.Wait()
		testkit.Must(w.t, ref.Send(r))
		synctest.Wait()
	}
}

// logged fails unless the log has the text, or for "", has no warning or error.
func (w world) logged(text string) {
	w.t.Helper()
	synctest.Wait()
	log := w.log.String()
	if !strings.Contains(log, text) || text == "" && (strings.Contains(log, "level=ERROR") || strings.Contains(log, "level=WARN")) {
		w.t.Errorf("want %q of the log, which is:\n%s", text, log)
	}
}

// request returns an HTTP/1.1 head.
func request(methodAndTarget string, fields ...string) string {
	return strings.Join(slices.Concat([]string{methodAndTarget + " HTTP/1.1", "Host: h"}, fields, []string{"", ""}), "\r\n")
}

func sized(n int) string { return fmt.Sprint("Content-Length: ", n) }

func post(target, body string, fields ...string) string {
	return request("POST "+target, append(fields, sized(len(body)))...) + body
}

const (
	chunked   = "Transfer-Encoding: chunked"
	expect100 = "Expect: 100-continue"
)

func chunks(pieces ...string) (body string) {
	for _, p := range pieces {
		if p != "" {
			body += fmt.Sprintf("%x\r\n%s\r\n", len(p), p)
		}
	}
	return body + "0\r\n\r\n"
}

var getHello = request("GET /hello")

func body(text string) http1.Response { return http1.Response{Body: []byte(text)} }

func part(p http1.Part, text string, header ...string) http1.Response {
	return http1.Response{Part: p, Body: []byte(text), Header: fields(header...)}
}

func fields(pairs ...string) (header []http1.Field) {
	for pair := range slices.Chunk(pairs, 2) {
		header = append(header, http1.Field{Name: pair[0], Value: pair[1]})
	}
	return header
}

type client struct {
	*looptest.Peer
	t *testing.T
}

var dateField = regexp.MustCompile(`Date: \w{3}, \d\d Jan 2000 [\d:]{8} GMT\r\n`)

// wire checks the output to the byte. In want, | is CRLF, and the Date is left out.
func (c client) wire(want string) {
	c.t.Helper()
	equal(c.t, "the output", dateField.ReplaceAllString(c.Output(), ""), strings.ReplaceAll(want, "|", "\r\n"))
}

// gets checks the responses that have arrived. Each is "STATUS[ BODY]", and then any
// fields that it must have, each after a |. Only those with |close may have that.
func (c client) gets(want ...string) {
	c.t.Helper()
	output := c.Output()
	in := bufio.NewReader(strings.NewReader(output))
	for _, w := range want {
		if _, err := in.Peek(1); err != nil {
			c.t.Fatalf("no response for %.100q in %.500q", w, output)
		}
		expectResponse(c.t, in, w)
	}
	if rest, _ := io.ReadAll(in); len(rest) > 0 {
		c.t.Fatalf("more output: %.500q", rest)
	}
}

func expectResponse(t *testing.T, in *bufio.Reader, want string) {
	t.Helper()
	r, err := http.ReadResponse(in, nil)
	testkit.Must(t, err)
	content, err := io.ReadAll(r.Body)
	testkit.Must(t, err)
	parts := strings.Split(want, "|")
	status, text, hasBody := strings.Cut(parts[0], " ")
	ok := fmt.Sprint(r.StatusCode) == status && (!hasBody || string(content) == text) && r.Close == slices.Contains(parts, "close")
	for _, field := range parts[1:] {
		name, value, isField := strings.Cut(field, ": ")
		ok = ok && (!isField || strings.Join(r.Header.Values(name), ", ") == value)
	}
	if !ok {
		t.Fatalf("got %d %.200q with %v and close=%v, want %.200q", r.StatusCode, content, r.Header, r.Close, want)
	}
}

// ends is gets, and then an orderly close.
func (c client) ends(want ...string) {
	c.t.Helper()
	c.gets(want...)
	c.ExpectEOF()
}

// goesOn checks that the connection is in step, by a further request.
func (c client) goesOn() {
	c.t.Helper()
	c.Send(post("/echo", "next"))
	c.gets("200 next")
}

func (c client) waits() {
	c.t.Helper()
	if c.Expect(""); c.Closed() {
		c.t.Fatal("the connection is closed")
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got: %.1000q\nwant: %.1000q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// listen starts the test site on real sockets.
func listen(t testing.TB, hooks *fixture.Hooks) *fixture.Server {
	t.Helper()
	s, err := fixture.New(fixture.Config{Hooks: hooks, Threads: 1, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

// spentConn returns a closed connection, whose loop is held until the test ends. It
// has a clock and does nothing else, which lets a test call a Codec directly.
func spentConn(t testing.TB) loop.Conn[[]byte] {
	t.Helper()
	closed, done := make(chan loop.Conn[[]byte], 1), make(chan struct{})
	s := listen(t, &fixture.Hooks{Raw: func(c loop.Conn[[]byte]) {
		c.Close(nil)
		closed <- c
		<-done
	}})
	t.Cleanup(func() { close(done) })
	testkit.Dial(t, s.RawAddr()).Send("x")
	return testkit.Receive(t, "the connection", closed)
}
