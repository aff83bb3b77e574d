package http_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/httpgen"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A reading is what a parser made of a request.
type reading struct {
	Method, Target, Host, Path, RawQuery, Body string
	Old, Close                                 bool
	Length                                     int64
	Header, Trailer                            http.Header
	Size                                       int
}

func headerOf(fields iter.Seq2[[]byte, []byte]) http.Header {
	header := http.Header{}
	for name, value := range fields {
		header.Add(string(name), string(value))
	}
	return header
}

// ours reads one request, given step more bytes each time that it asks.
func ours(conn loop.Conn[[]byte], input []byte, step int) (got reading, r http1.Request, ok bool) {
	var c http1.Codec
	var pending *sink
	_ = c.OnOpen(conn)
	for end := min(step, len(input)); pending == nil || !pending.done; {
		next, n, err := c.Decode(input[got.Size:end], false)
		switch got.Size += n; {
		case err != nil && !errors.Is(err, loop.Drop):
			return got, r, false
		case n > 0 && err == nil:
			r, pending = next, &sink{data: next.Body(), done: !next.BodyPending()}
			_ = httpgen.Attach(r, pending)
			httpgen.Pull(r)
		}
		if (n == 0 || got.Size == end) && (pending == nil || !pending.done) {
			if end == len(input) {
				return got, r, false
			}
			end = min(end+step, len(input))
		}
	}
	answer, _ := c.Encode(nil, http1.Response{Status: 404})
	return reading{
		Method: r.Method(), Target: string(r.Target()), Host: string(r.Host()), Path: string(r.Path()), RawQuery: string(r.RawQuery()),
		Body: string(pending.data), Old: r.Proto() == "HTTP/1.0", Close: bytes.Contains(answer, []byte("Connection: close")),
		Length: r.ContentLength(), Header: headerOf(r.Headers()), Trailer: headerOf(r.Trailers()), Size: got.Size,
	}, r, true
}

func theirs(input []byte) (reading, error) {
	source := bytes.NewReader(bytes.TrimLeft(input, "\r\n")) // as its server does for some
	in := bufio.NewReaderSize(source, 4096+len(input))       // which bounds its trailers
	r, err := http.ReadRequest(in)
	if err != nil {
		return reading{}, err
	}
	content, err := io.ReadAll(r.Body)
	trailer := http.Header{}
	for name, values := range r.Trailer {
		if values != nil { // or else it was only announced
			trailer[name] = values
		}
	}
	return reading{
		Method: r.Method, Target: r.RequestURI, Host: r.Host, Path: r.URL.Path, RawQuery: r.URL.RawQuery,
		Body: string(content), Old: !r.ProtoAtLeast(1, 1), Close: r.Close,
		Length: r.ContentLength, Header: r.Header, Trailer: trailer, Size: len(input) - source.Len() - in.Buffered(),
	}, err
}

// rewriteAsNetHTTP makes the changes that ReadRequest makes to a header.
func rewriteAsNetHTTP(got *reading) {
	h := got.Header
	delete(h, "Host")
	delete(h, "Transfer-Encoding")
	if got.Length < 0 {
		delete(h, "Trailer")
	}
	if lengths := h["Content-Length"]; len(lengths) > 1 {
		h["Content-Length"] = lengths[:1]
	}
	if h.Get("Pragma") == "no-cache" && h["Cache-Control"] == nil {
		h.Set("Cache-Control", "no-cache")
	}
}

// FuzzAgainstNetHTTP checks that where we accept a request, net/http does too and
// reads the same; and that it makes no difference how the bytes arrive.
func FuzzAgainstNetHTTP(f *testing.F) {
	for _, r := range sortedValues(malformed) {
		f.Add([]byte(r.input+getHello), uint8(1))
	}
	for _, input := range append(sortedValues(tolerated), mixed,
		request("GET /a%2Fb/é{?a=1&b=%20+c&a=2;&=&%zz", "Pragma: no-cache", "Connection: close", "A: b", "\tc"),
		request("CONNECT [::1]:443"), request("OPTIONS *"), request("GET http://a.example:80?q"),
		"GET / HTTP/1.0\r\nConnection: x, Keep-Alive\r\n\r\n",
		request("PUT /", chunked, expect100, "Trailer: A, B")+"1\r\nx\r\n0\r\nA: 1\r\n 2\r\nC:\r\n\r\n",
	) {
		f.Add([]byte(input), uint8(7))
	}
	conn := spentConn(f)
	f.Fuzz(func(t *testing.T, input []byte, step uint8) {
		got, r, ok := ours(conn, input, len(input))
		if again, _, okAgain := ours(conn, input, int(step)+1); ok != okAgain || ok && !reflect.DeepEqual(got, again) {
			t.Fatalf("whole: %v %#v\nsplit: %v %#v", ok, got, okAgain, again)
		}
		if !ok {
			return
		}
		want, err := theirs(input)
		if rewriteAsNetHTTP(&got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q\n  ours: %#v\ntheirs: %#v, %v", input, got, want, err)
		}
		query, err := url.ParseQuery(strings.ReplaceAll(want.RawQuery, ";", "%3B"))
		if err != nil { // a stray percent sign, whose pair net/url drops
			return
		}
		names := append(strings.FieldsFunc(want.RawQuery, func(r rune) bool { return r == '&' || r == '=' }), "")
		for name := range query {
			names = append(names, name)
		}
		for _, name := range names[:min(len(names), 50)] {
			value := r.Query(name)
			equal(t, "the parameter "+name, fmt.Sprint(value != nil, string(value)), fmt.Sprint(query.Has(name), query.Get(name)))
		}
	})
}
