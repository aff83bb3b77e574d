package exchange_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A stream is a version of HTTP that has none of HTTP/1's text: its fields are stored
// behind their lengths. These tests fail if the shared side comes to assume that text.
type stream struct {
	exchange.Exchange
	body    *exchange.Body
	pulls   int
	answers []string
}

var binary = httpmsg.Version{Name: "HTTP/9.0", Major: 9, CutField: func(b []byte) (name, value, rest []byte) {
	if len(b) == 0 {
		return nil, nil, nil
	}
	name, b = b[1:1+b[0]], b[1+b[0]:]
	return name, b[1 : 1+b[0]], b[1+b[0]:]
}}

func store(texts ...string) (b []byte) {
	for _, text := range texts {
		b = append(append(b, byte(len(text))), text...)
	}
	return b
}

var router = exchange.Router{
	Routes:  []exchange.Route{{}, {Pattern: "GET /users/{name}"}},
	Methods: []string{"GET"},
	Match: func(_ []byte, method string, path []byte) int {
		if first, rest := httpmsg.Segment(path); method == "GET" && string(first) == "users" && len(rest) > 1 {
			return 1
		}
		return 0
	},
}

func open(t *testing.T, method, target string, fields ...string) (*stream, exchange.Request) {
	t.Helper()
	const host = "example.com"
	s := new(stream)
	s.Driver, s.Router = s, &router
	raw := append([]byte(host+target), store(fields...)...)
	h := s.Head()
	h.Version, h.Method, h.Length = &binary, method, -1
	h.Host = httpmsg.Span{End: int32(len(host))}
	h.Fields = httpmsg.Span{Begin: int32(len(host + target)), End: int32(len(raw))}
	if !h.SetTarget(raw, httpmsg.Span{Begin: h.Host.End, End: h.Fields.Begin}) {
		t.Fatalf("%q is refused", target)
	}
	return s, s.Begin(raw)
}

func (s *stream) Continue(r httpmsg.Response) error { return s.AnswerDirectly(r) }
func (s *stream) Progress() exchange.Progress {
	if len(s.answers) > 0 {
		return exchange.Idle
	}
	return exchange.Waiting
}

func (s *stream) Answer(r httpmsg.Response) error {
	s.answers = append(s.answers, fmt.Sprintf("%d %q %v", r.Status, r.Body, r.Header[1:])) // after nosniff
	s.End(nil)
	return nil
}

func (s *stream) AnswerDirectly(r httpmsg.Response) error { return s.Answer(r) }
func (s *stream) Pending() *exchange.Body                 { return s.body }
func (s *stream) Pull()                                   { s.pulls++ }
func (s *stream) Receiving() bool                         { return s.pulls > 0 }
func (*stream) PeerClosed() bool                          { return false }
func (*stream) BodyLimit() int                            { return 1 << 10 }

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnotherVersionMakesARequest(t *testing.T) {
	_, request := open(t, "GET", "/users/a%20b?q=1", "accept", "a, b", "x-text", ":\r\n c")
	r := http1.Request(request).Clone()
	got := fmt.Sprintf("%s %s %s %q %q %s %q %v", r.Proto(), r.Host(), r.Pattern(), r.Path(), r.PathValue("name"),
		r.Query("q"), r.Header("X-Text"), r.HasToken("Accept", "b"))
	expect(t, got, `HTTP/9.0 example.com GET /users/{name} "/users/a b" "a b" 1 ":\r\n c" true`)
}

func TestAnotherVersionGetsTheRoutersAnswers(t *testing.T) {
	for _, c := range []struct{ method, target, want string }{
		{"GET", "/none", `[404 "Not Found\n" []]`},
		{"PUT", "/users/a", `[405 "Method Not Allowed\n" [{Allow GET}]]`},
		{"GET", "//users/a?q", `[307 "Temporary Redirect\n" [{Location /users/a?q}]]`},
	} {
		s, r := open(t, c.method, c.target)
		if err := r.AnswerUnrouted(); err != nil {
			t.Fatal(err)
		}
		expect(t, fmt.Sprint(s.answers), c.want)
	}
}

func TestAnotherVersionGetsTheAnswerToAnError(t *testing.T) {
	s, _ := open(t, "GET", "/users/a")
	refusal := &http1.Error{Status: 429, Message: "later", Header: []http1.Field{{Name: "Retry-After", Value: "1"}}}
	if err := exchange.Fail[http1.Error](&s.Exchange, fmt.Errorf("secret: %w", refusal)); err != nil {
		t.Fatal(err)
	}
	expect(t, fmt.Sprint(s.answers), `[429 "later\n" [{Retry-After 1}]]`)
}

// A follower counts its ends.
type follower struct {
	exchange.Stream
	ends int
}

func (f *follower) End(error) { f.ends++ }

func TestAnotherVersionHasAPendingBody(t *testing.T) {
	s, r := open(t, "GET", "/none")
	s.body = new(exchange.Body)
	r = r.WithPending(s.body).Clone()
	var f follower
	if err := r.Attach(&f); err != nil {
		t.Fatal(err)
	}
	r.Pull()
	s.body.Trailers = store("sum", "7")
	s.body.Complete([]byte("data"))
	got := fmt.Sprintf("%d %v %s", s.pulls, r.BodyPending(), r.Body())
	for name, value := range r.Trailers() {
		got += fmt.Sprintf(" %s=%s", name, value)
	}
	expect(t, got, "1 false data sum=7")

	if err := r.AnswerUnrouted(); err != nil {
		t.Fatal(err)
	}
	if err := r.Attach(&f); !errors.Is(err, exchange.ErrStale) || f.ends != 1 {
		t.Errorf("after the response, Attach returned %v and the stream had %d ends", err, f.ends)
	}
}
