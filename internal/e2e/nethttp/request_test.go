package nethttp_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// describe answers with all that a handler can see of the request.
func describe(w http.ResponseWriter, r *http.Request) {
	before := fmt.Sprintf("%#v", r.Trailer)
	body, err := io.ReadAll(r.Body)
	_, again := r.Body.Read(make([]byte, 1))
	_ = r.Body.Close()
	_, closed := r.Body.Read(make([]byte, 1))
	w.Header().Set("X-Ends", fmt.Sprint(r.RemoteAddr, " ", r.Context().Value(http.LocalAddrContextKey).(net.Addr)))
	for _, v := range []any{
		r.Method, *r.URL, r.RequestURI, r.Proto, r.ProtoMajor, r.ProtoMinor, r.Host, r.Header, r.Close,
		r.ContentLength, r.TransferEncoding, before, r.Trailer, r.TLS, r.Body == http.NoBody,
		r.Pattern, r.PathValue("id"), r.PathValue("path"), r.PathValue("$"), r.Context().Err(),
		len(body), fmt.Sprintf("%x", sha256.Sum256(body)), err, again, closed,
	} {
		say(w, fmt.Sprintf("%#v\n", v))
	}
}

func TestRequestsAreAsUnderNetHTTP(t *testing.T) {
	ours := serve(t, describe)
	mux := http.NewServeMux()
	for _, pattern := range []string{"/", "GET /users/{id}/files/{path...}", "example.com/exact/{$}"} {
		mux.HandleFunc(pattern, describe)
	}
	theirs := httptest.NewServer(mux)
	defer theirs.Close()

	const chunked, chunks = "Transfer-Encoding: chunked", "2\r\nab\r\n3;x=y\r\ncde\r\n0\r\n"
	large := strings.Repeat("0123456789", 50_000)
	for name, request := range map[string]string{
		"plain":               get("/"),
		"query":               get("/a%2Fb/c%20d?x=1&y=%zz;z#f"),
		"empty query":         get("/a?"),
		"wildcards":           get("/users/a%2Fb/files/c/d%20e"),
		"empty wildcard":      get("/users/7/files/"),
		"host and end":        "GET /exact/ HTTP/1.1\r\nHost: example.com:80\r\n\r\n",
		"absolute":            get("http://example.com/exact/?q"),
		"not ASCII":           get("/größe?ü"),
		"1.0":                 "GET / HTTP/1.0\r\n\r\n",
		"1.0 keep-alive":      "GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n",
		"close":               post("/", "Connection: x, close"),
		"fields":              post("/", "x-a: 1", "X-A:2 ", "x_b:", "Cookie: a=b", "X-Folded: a\r\n\tb"),
		"pragma":              post("/", "Pragma: no-cache"),
		"pragma and control":  post("/", "Pragma: no-cache", "Cache-Control: max-age=0"),
		"empty body":          post("/", "Content-Length: 0"),
		"small body":          post("/", "Content-Length: 5", "Content-Length: 5", "Trailer: X-Never") + "hello",
		"large body":          post("/", "Content-Length: 500000") + large,
		"large and collected": post("/", "Content-Length: 500000", "X-Collect: 1") + large,
		"chunked":             post("/", chunked) + chunks + "\r\n",
		"no chunks":           post("/", chunked) + "0\r\n\r\n",
		"trailers":            post("/", chunked, "Trailer: x-sum, X-Never") + chunks + "x-sum: 1\r\nX-Extra: 2\r\n\r\n",
		"undeclared trailer":  post("/", chunked) + chunks + "X-Sum: 1\r\n\r\n",
		"collected trailers":  post("/", chunked, "Trailer: X-Sum", "X-Collect: 1") + chunks + "X-Sum: 1\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			want, err := io.ReadAll(dial(t, theirs.Listener.Addr(), request).response().Body)
			testkit.Must(t, err)
			c := dial(t, ours.PlainAddr(), request)
			response := c.response()
			if got, err := io.ReadAll(response.Body); err != nil || string(got) != string(want) {
				t.Errorf("got (error %v)\n%s\nwant\n%s", err, got, want)
			}
			if got, want := response.Header.Get("X-Ends"), fmt.Sprint(c.LocalAddr(), " ", c.RemoteAddr()); got != want {
				t.Errorf("the ends are %q, want %q", got, want)
			}
		})
	}
}

func TestConnectHasOnlyAnAuthority(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf("%q %q %q %q", r.URL.Scheme, r.URL.Host, r.Host, r.Pattern), http.StatusForbidden)
	})
	expect(t, dial(t, r.PlainAddr(), "CONNECT db:5432 HTTP/1.1\r\nHost: x\r\n\r\n").response(), 403, `"" "db:5432" "db:5432" ""`+"\n")
}

func TestTLS(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		say(w, fmt.Sprint(r.TLS.HandshakeComplete, r.TLS.Version))
	})
	response, err := r.client.Get("https://" + r.SecureAddr().String())
	testkit.Must(t, err)
	expect(t, response, 200, fmt.Sprint(true, response.TLS.Version))
}

func TestAStagePassesItsUserOn(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) { say(w, r.Context().Value(fixture.UserKey{}).(string)) })
	for range limit + 1 { // none of which may keep its place
		expect(t, r.do("GET", "/", nil, "X-User", "panic"), 500, "Internal Server Error\n")
	}
	expect(t, r.do("GET", "/", nil, "X-User", "ann"), 200, "ann")
}

func TestContinueWaitsForTheFirstRead(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.WriteHeader(http.StatusProcessing)
		body, _ := io.ReadAll(r.Body)
		say(w, string(body))
	})
	c := dial(t, r.PlainAddr(), post("/", "Expect: 100-continue", "Content-Length: 2"))
	expect(t, c.response(), 102, "")
	expect(t, c.response(), 100, "")
	c.Send("hi")
	expect(t, c.response(), 200, "hi")

	c.Send(post("/refuse", "Expect: 100-continue", "Content-Length: 2"))
	if response := c.response(); response.StatusCode != 403 || !response.Close {
		t.Errorf("got %s, close %v", response.Status, response.Close)
	}
}

// The loop reads other requests into the same memory while a handler runs.
func TestPipelinedRequestsKeepTheirBytesAndOrder(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		say(w, r.URL.Path)
		if !strings.HasPrefix(r.URL.Path, "/unread") {
			_, _ = io.Copy(w, r.Body)
		}
	})
	var requests string
	var want []string
	for i := range 20 {
		body := strings.Repeat(fmt.Sprint(i%10), 1+i*5000)
		length := fmt.Sprint("Content-Length: ", len(body))
		requests += post("/unread", length) + body + get("/loop") + post("/small", "Content-Length: 1") + body[:1]
		want = append(want, "/unread", "on the loop", "/small"+body[:1])
	}
	c := dial(t, r.PlainAddr(), requests)
	for _, body := range want {
		expect(t, c.response(), 200, body)
	}
}
