package nethttp_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
)

// A script is a handler that returns the error that it met.
type script func(w http.ResponseWriter, r *http.Request) error

// play makes a script of steps: an int is a status, a field is added to the header,
// a string is written, and a func is called.
func play(steps ...any) script {
	return func(w http.ResponseWriter, _ *http.Request) (first error) {
		for _, step := range steps {
			switch step := step.(type) {
			case int:
				w.WriteHeader(step)
			case field:
				w.Header()[step[0]] = append(w.Header()[step[0]], step[1:]...)
			case string:
				_, err := io.WriteString(w, step)
				first = errors.Join(first, err)
			case func(http.ResponseWriter):
				step(w)
			}
		}
		return first
	}
}

type field []string

func abort(http.ResponseWriter) { panic(http.ErrAbortHandler) }

func expire(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
}

var long = strings.Repeat("0123456789", 20_000)

var scripts = map[string]script{
	"nothing":          play(),
	"text":             play("hello"),
	"html in pieces":   play("<ht", "ml><body>"),
	"png, long":        play("\x89PNG\r\n", "\x1a\n"+long),
	"own type":         play(field{"Content-Type", "a/b"}, "<html>"),
	"two types":        play(field{"Content-Type", "a/b", "c/d"}, "x"),
	"empty type":       play(field{"Content-Type", ""}, "x"),
	"no type":          play(field{"Content-Type"}, "<html>"),
	"encoded":          play(field{"Content-Encoding", "br"}, "<html>"),
	"status":           play(418, "tea"),
	"odd status":       play(799),
	"second status":    play(201, 500, "x"),
	"late field":       play(field{"X-Early", "1"}, "x", field{"X-Early", "2"}, field{"X-Late", "1"}),
	"fields":           play(field{"Set-Cookie", "b=1", "a=2"}, field{"x-lower", " v "}, field{"X-Empty", ""}),
	"bad fields":       play(field{"X Y", "1"}, field{"", "1"}, field{"Ü", "1"}, field{"X-Split", "a\r\nX-Evil: 1"}),
	"own date":         play(field{"Date", "Mon, 02 Jan 2006 15:04:05 GMT"}),
	"close":            play(field{"Connection", "close"}, "x"),
	"flush first":      play(flush, "<html>"),
	"flushes":          play("<html>", flush, flush, "", "b", flush),
	"long":             play(long, "x", long),
	"length":           play(field{"Content-Length", "2"}, "a", "b"),
	"length, flushed":  play(field{"Content-Length", "2"}, "a", flush, "b", flush),
	"length, long":     play(field{"Content-Length", "200001"}, long, "x"),
	"no length":        play(field{"Content-Length"}, "x"),
	"chunked":          play(field{"Transfer-Encoding", "chunked"}, "<html>"),
	"chunked, length":  play(field{"Transfer-Encoding", "chunked"}, field{"Content-Length", "1"}, "x"),
	"too long":         play(field{"Content-Length", "2"}, "ab", "c"),
	"too long, a gap":  play(field{"Content-Length", "2"}, "a", "bc", "d"),
	"too short":        play(field{"Content-Length", "5"}, "ab"),
	"too short, empty": play(field{"Content-Length", "5"}),
	"too short, long":  play(field{"Content-Length", "300000"}, long),
	"204":              play(field{"Content-Length", "1"}, field{"Content-Type", "a/b"}, 204, "", "x"),
	"204, flushed":     play(204, flush),
	"304":              play(field{"Content-Length", "1"}, field{"Content-Type", "a/b"}, field{"Etag", `"1"`}, 304, "x"),
	"early hints":      play(field{"Link", "</a>"}, field{"Content-Length", "1"}, 103, field{"Link", "</b>"}, 103, "x"),
	"trailers":         play(field{"Trailer", "x-a, X-Never"}, "x", field{"X-A", "1", "2"}, field{"X-Undeclared", "1"}),
	"early prefix":     play(field{http.TrailerPrefix + "X-A", "1"}, "x"),
	"late prefix":      play("x", flush, field{http.TrailerPrefix + "X-A", "1"}),
	"abort":            play("x", abort),
	"abort, flushed":   play("x", flush, "y", abort),
	"missed deadline":  play(expire, "x"),
	"missed, no end":   play("x", flush, expire),
	"met deadline":     play(field{"Content-Length", "1"}, "x", flush, expire),
	"redirect": func(w http.ResponseWriter, r *http.Request) error {
		http.Redirect(w, r, "b", http.StatusFound)
		return nil
	},
}

// observe returns all that a client can tell of a response.
func observe(t *testing.T, client *http.Client, method, url string) string {
	var seen strings.Builder
	request := newRequest(t, method, url, nil)
	response, err := client.Do(request.WithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
		Got1xxResponse: func(status int, header textproto.MIMEHeader) error {
			fmt.Fprintln(&seen, status, header)
			return nil
		},
	})))
	if err != nil {
		return "no response"
	}
	defer func() { _ = response.Body.Close() }()
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil && time.Since(date) < time.Hour {
		response.Header.Set("Date", "now")
	}
	body, err := io.ReadAll(response.Body)
	fmt.Fprintf(&seen, "%d %q length %d %v close %v\n", response.StatusCode, response.Header, response.ContentLength, response.TransferEncoding, response.Close)
	fmt.Fprintf(&seen, "%.20q %d %x cut %v trailer %q", body, len(body), sha256.Sum256(body), err != nil, response.Trailer)
	return seen.String()
}

func TestResponsesAreAsUnderNetHTTP(t *testing.T) {
	met := make(chan error, 1)
	handler := func(w http.ResponseWriter, r *http.Request) {
		var err error
		defer func() { met <- err }()
		err = scripts[r.URL.Path[1:]](w, r)
	}
	ours := serve(t, handler)
	theirs := httptest.NewUnstartedServer(http.HandlerFunc(handler))
	theirs.Config.ErrorLog = log.New(io.Discard, "", 0)
	theirs.Start()
	defer theirs.Close()

	for name := range scripts {
		for _, method := range []string{"GET", "HEAD"} {
			t.Run(method+" "+name, func(t *testing.T) {
				try := func(url string) string {
					seen := observe(t, newClient(t), method, url+"/"+name) // on a new connection, so never retried
					return fmt.Sprint(seen, "\nthe handler met ", testkit.Receive(t, "the handler", met))
				}
				if got, want := try(ours.url("")), try(theirs.URL); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
}

func TestLengthIsWorkedOutUpTo4KiB(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		say(w, long[:4000])
		say(w, long[4000:4096]+r.URL.RawQuery)
	})
	for extra, length := range map[string]int64{"": 4096, "x": -1} {
		response := r.do("GET", "/?"+extra, nil)
		if expect(t, response, 200, long[:4096]+extra); response.ContentLength != length {
			t.Errorf("the length is %d, want %d", response.ContentLength, length)
		}
	}
}

func TestAnOldClientCanTellACutFromTheEnd(t *testing.T) {
	proceed := make(chan struct{})
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		say(w, "x")
		flush(w)
		if r.URL.Path == "/cut" {
			<-proceed
			abort(w)
		}
	})
	expect(t, dial(t, r.PlainAddr(), "GET / HTTP/1.0\r\n\r\n").response(), 200, "x")
	response := dial(t, r.PlainAddr(), "GET /cut HTTP/1.0\r\n\r\n").response()
	close(proceed)
	if body, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("%q passed for the whole body", body)
	}
}

func TestMistakesAreLogged(t *testing.T) {
	for want, c := range map[string]struct {
		script script
		status int
	}{
		"WriteHeader(500) after":          {play(201, 500), 201},
		"cannot be the Content-Length":    {play(field{"Content-Length", "many"}, "x"), 200},
		"shorter than its Content-Length": {play(field{"Content-Length", "2"}, "x"), 200},
		"invalid WriteHeader code 42":     {play(42), 500},
		"cannot change protocols":         {play(101, flush), 500},
	} {
		t.Run(want, func(t *testing.T) {
			r := serve(t, func(w http.ResponseWriter, r *http.Request) { _ = c.script(w, r) })
			if got := r.do("GET", "/", nil).StatusCode; got != c.status {
				t.Errorf("the status is %d, want %d", got, c.status)
			}
			r.log.Await(t, want)
		})
	}
}

func TestALongBodyForHeadKeepsTheConnection(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 4<<20)) })
	p := dial(t, r.PlainAddr(), "HEAD / HTTP/1.1\r\nHost: a\r\n\r\n"+get("/loop"))
	response, err := http.ReadResponse(p.in, &http.Request{Method: "HEAD"})
	testkit.Must(t, err)
	expect(t, response, 200, "")
	expect(t, p.response(), 200, "on the loop")
}
