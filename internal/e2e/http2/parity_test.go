package http2_test

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// exchange describes all that a client sees of a response, but what is particular to its version.
func (w way) exchange(method, path string, body io.Reader, header http.Header) string {
	var interim string
	ctx, cancel := context.WithTimeout(context.Background(), testkit.Patience)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got1xxResponse: func(status int, h textproto.MIMEHeader) error {
		interim += fmt.Sprint(status, h["Link"], " ")
		return nil
	}})
	request, err := http.NewRequestWithContext(ctx, method, w.url+path, body)
	if err != nil {
		return err.Error()
	}
	request.Host = "h:1"
	request.Header = http.Header{"User-Agent": {"test"}, "X-Request-Id": {"id"}}
	maps.Copy(request.Header, header)
	if request.Header.Get("X-Trailer") != "" {
		request.Trailer = http.Header{"X-Sum": {"42"}}
	}
	r, err := w.Transport.RoundTrip(request)
	if err != nil {
		return "failed"
	}
	defer func() { _ = r.Body.Close() }()
	got, err := io.ReadAll(r.Body)
	if err != nil {
		return "failed"
	}
	dated := r.Header.Get("Date") != ""
	for _, name := range []string{"Date", "Connection", "Upgrade"} {
		r.Header.Del(name)
	}
	return fmt.Sprintf("%s%d %.300q %d %x %v %v %t %t", interim, r.StatusCode, got, len(got), crc32.ChecksumIEEE(got), r.Header, r.Trailer, r.Uncompressed, dated)
}

var prose = strings.Repeat("the quick brown fox 0123456789\n", 20_000)

// respond does what the query says.
func respond(r http1.Request) (http1.Response, error) {
	switch string(r.RawQuery()) {
	case "error":
		return http1.Response{}, errBroken
	case "refuse":
		return http1.Response{}, &http1.Error{Status: 409, Message: "taken", Header: []http1.Field{{Name: "X-Why", Value: "because"}}}
	case "late":
		return http1.Response{}, context.DeadlineExceeded
	case "panic":
		panic(errBroken)
	case "204":
		return http1.Response{Status: 204, Body: []byte("unsent")}, nil
	case "field":
		return http1.Response{Header: []http1.Field{{Name: "not a token"}}}, nil
	case "fields":
		return http1.Response{Header: []http1.Field{{Name: "Set-Cookie", Value: "a=1"}, {Name: "Set-Cookie", Value: "b=2"}, {Name: "X-Long", Value: prose[:40_000] + "."}}}, nil
	case "status":
		return http1.Response{Status: 42}, nil
	case "length":
		return http1.Response{Header: []http1.Field{{Name: "Content-Length", Value: "1"}}}, nil
	case "orphan":
		return last, nil
	case "large":
		return http1.Text(200, prose), nil
	}
	text := fmt.Sprintf("%s %s %s b=%s %q %d", r.Method(), r.Host(), r.Target(), r.Cookie("b"), slices.Collect(r.HeaderValues("X-List")), len(r.Body()))
	for name, value := range r.Trailers() {
		text += fmt.Sprintf(" %s=%s", strings.ToLower(string(name)), value)
	}
	return http1.Text(200, text), nil
}

func respondOnLoop(c fixture.Conn, r http1.Request) error {
	head, part := http1.Response{Part: http1.First, ContentType: "text/plain"}, http1.Response{Part: http1.More, Body: []byte(prose[:200_000])}
	switch string(r.RawQuery()) {
	case "stream":
		return writeAll(c, head, part, part, http1.Response{Part: http1.Last, Body: []byte("."), Header: []http1.Field{{Name: "X-Sum", Value: "1"}}})
	case "cut":
		return cmp.Or(writeAll(c, head, part), errBroken)
	case "twice":
		return writeAll(c, head, head)
	case "trailer":
		return writeAll(c, head, http1.Response{Part: http1.Last, Header: []http1.Field{{Name: "not a token"}}})
	case "hints":
		_ = c.Write(http1.Response{Status: 103, Header: []http1.Field{{Name: "Link", Value: "</a>"}}})
	}
	response, err := respond(r)
	if err != nil {
		return err
	}
	return c.Write(response)
}

func respondInStd(file string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RawQuery {
		case "panic":
			panic(errBroken)
		case "large":
			http.ServeFile(w, r, file)
		case "hints":
			w.Header().Set("Link", "</a>")
			w.WriteHeader(103)
		case "refuse":
			w.WriteHeader(403)
		case "stream", "cut":
			if r.Method != "HEAD" { // for which the client files this field differently in each version
				w.Header().Set("Trailer", "X-Sum")
			}
			_, _ = io.WriteString(w, prose)
			if _ = http.NewResponseController(w).Flush(); r.URL.RawQuery == "cut" {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("X-Sum", "1")
		default:
			n, err := io.Copy(io.Discard, r.Body)
			_, _ = fmt.Fprintln(w, r.Method, r.Host, r.RequestURI, r.Cookies(), r.Header["X-List"], r.Header["Host"], r.ContentLength, n, err, r.Trailer, r.TLS != nil)
		}
	}
}

type parityCase struct {
	method, path string
	size         int // of the body; negative if that is not announced
	header       http.Header
}

func parityCases() []parityCase {
	origin := http.Header{"Origin": {"https://app.example.com"}, "Access-Control-Request-Method": {"POST"}, "Traceparent": {"00-" + strings.Repeat("a", 32) + "-" + strings.Repeat("b", 16) + "-01"}}
	cases := []parityCase{
		{"POST", "/small", 10, nil}, {"POST", "/small", 11, nil}, {"POST", "/small", -11, nil},
		{"POST", "/conn", 5 << 20, http.Header{"Expect": {"100-continue"}}}, {"GET", "/ok", 0, http.Header{"Expect": {"more"}}},
		{"GET", "/ok", 0, http.Header{"X-Long": {strings.Repeat("x", 32<<10-400)}}}, {"GET", "/ok", 0, http.Header{"X-Deny": {"1"}}},
		{"GET", "//ok", 0, nil}, {"GET", "/a%20b?c=d", 0, nil}, {"GET", "/api/none", 0, origin}, {"GET", "/api/typed/1", 0, nil},
		{"POST", "/api/typed/7", 13, origin}, {"POST", "/api/typed/7", -13, nil}, {"POST", "/api/typed/x", 5, nil}, {"OPTIONS", "/api/typed/7", 0, origin},
		{"GET", "/std?large", 0, http.Header{"Range": {"bytes=100-199999"}}}, {"CONNECT", "", 0, http.Header{"X-Deny": {"1"}}},
	}
	for _, path := range []string{"/conn", "/reply", "/blocking", "/timed", "/std", "/zipped", "/api/wrapped", "/api/std"} {
		for query := range strings.FieldsSeq("plain error refuse late panic 204 field fields status length orphan large stream cut twice trailer hints") {
			cases = append(cases, parityCase{"GET", path + "?" + query, 0, nil})
		}
		cases = append(cases,
			parityCase{"HEAD", path, 0, nil}, parityCase{"HEAD", path + "?large", 0, nil}, parityCase{"HEAD", path + "?stream", 0, nil},
			parityCase{"PUT", path, 100, http.Header{"Cookie": {"a=1; b=2"}, "X-List": {"1", "2"}}},
			parityCase{"POST", path, -100, http.Header{"X-Trailer": {"1"}}}, parityCase{"POST", path, -300_000, http.Header{"X-Trailer": {"1"}}},
			parityCase{"POST", path, 100, http.Header{"Expect": {"100-continue"}}}, parityCase{"POST", path + "?refuse", 100, http.Header{"Expect": {"100-continue"}}},
		)
	}
	return cases
}

func (c parityCase) body() io.Reader {
	size := max(c.size, -c.size)
	text := strings.NewReader((`{"name":"ab"}` + strings.Repeat(" ", size))[:size])
	if c.size < 0 {
		return io.MultiReader(text)
	}
	return text
}

var (
	accessLine = regexp.MustCompile(`msg=request .*`)
	incidental = regexp.MustCompile(` (remote|loop|duration|proto|listener|trace_id|span_id)=\S+`)
)

func TestBothVersionsAnswerLogAndCountAlike(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prose.txt")
	testkit.WriteFile(t, file, []byte(prose))
	cases := parityCases()
	run := func(name string) (results []string) {
		s := serve(t, &fixture.Hooks{
			Conn: respondOnLoop, Std: respondInStd(file),
			Blocking: func(_ context.Context, r http1.Request) (http1.Response, error) { return respond(r) },
			Reply: func(reply loop.Reply[http1.Response], r http1.Request) error {
				response, err := respond(r)
				if err != nil {
					return err
				}
				return reply.Send(response)
			},
			Stage: func(_ fixture.Conn, r http1.Request) error {
				if r.Header("X-Deny") != nil {
					return &http1.Error{Status: 401}
				}
				return nil
			},
		})
		w := s.way(name)
		seen := 0 // bytes of the log
		for _, c := range cases {
			result := w.exchange(c.method, c.path, c.body(), c.header)
			var line string
			testkit.Eventually(t, "the access log", func() bool { line = accessLine.FindString(s.log.String()[seen:]); return line != "" })
			seen += strings.Index(s.log.String()[seen:], line) + len(line)
			results = append(results, result+"\n"+incidental.ReplaceAllString(line, ""))
		}
		w.CloseIdleConnections()
		testkit.Must(t, s.Shutdown(t.Context()))
		stats := s.Stats().Listeners
		return append(results, fmt.Sprint(stats["web"].Responses, stats["secure"].Responses, stats["web"].MessagesReceived))
	}
	for pair := range slices.Chunk(ways, 2) {
		old, got := run(pair[0]), run(pair[1])
		for i, c := range append(cases, parityCase{path: "the metrics"}) {
			if got[i] != old[i] {
				t.Errorf("%s %s of %d bytes\n%s: %.900s\n%s: %.900s", c.method, c.path, c.size, pair[0], old[i], pair[1], got[i])
			}
		}
	}
}
