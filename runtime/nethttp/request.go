package nethttp

import (
	"context"
	"crypto/tls"
	"iter"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

var errTarget = &http1.Error{Status: 400, Message: "malformed request target"}

// An origin is what the loop knows of a request. The rest is worked out off it.
type origin struct {
	ctx     context.Context
	request http1.Request // a clone
	remote  net.Addr
	tls     *tls.ConnectionState
	maxBody int // 0 for no limit
}

// A served is a context with the values that net/http's server adds.
type served struct {
	context.Context
	server *http.Server
	local  net.Addr
}

func (c *served) Value(key any) any {
	switch key {
	case http.ServerContextKey:
		return c.server
	case http.LocalAddrContextKey:
		return c.local
	}
	return c.Context.Value(key)
}

func (x *call) newRequest(from origin) (*http.Request, error) {
	in := from.request
	head := exchange.Request(in).Head()
	r := (&http.Request{
		Method:        in.Method(),
		RequestURI:    string(in.Target()),
		Proto:         in.Proto(),
		ProtoMajor:    head.Version.Major,
		ProtoMinor:    head.Version.Minor,
		Host:          string(in.Host()),
		Header:        newHeader(exchange.Request(in)),
		ContentLength: in.ContentLength(),
		Body:          http.NoBody,
		Close:         head.Close,
		Pattern:       in.Pattern(),
		TLS:           from.tls,
	}).WithContext(from.ctx)
	var err error
	if r.URL, err = parseTarget(r.Method, r.RequestURI); err != nil {
		return nil, errTarget
	}
	if coding := head.Version.Coding; coding != "" && r.ContentLength < 0 {
		r.TransferEncoding = []string{coding}
	}
	if from.remote != nil {
		r.RemoteAddr = from.remote.String()
	}
	tidyHeader(r)
	for name := range wildcards(exchange.Request(in).Wildcards()) {
		r.SetPathValue(name, string(in.PathValue(name)))
	}
	if r.ContentLength != 0 {
		r.Body = &body{x, &r.Trailer}
	}
	return r, nil
}

func wildcards(pattern string) iter.Seq[string] {
	return func(yield func(name string) bool) {
		for segment := range strings.SplitSeq(pattern, "/") {
			if name, wild := strings.CutPrefix(segment, "{"); wild && name != "$}" && !yield(strings.TrimRight(name, ".}")) {
				return
			}
		}
	}
}

func parseTarget(method, target string) (*url.URL, error) {
	if method != http.MethodConnect || strings.HasPrefix(target, "/") {
		return url.ParseRequestURI(target)
	}
	u, err := url.ParseRequestURI("http://" + target)
	if err == nil {
		u.Scheme = ""
	}
	return u, err
}

// newHeader cuts all its texts from one string, and its lists from one slice.
func newHeader(r exchange.Request) http.Header {
	var text strings.Builder
	text.Grow(int(r.Head().Fields.End - r.Head().Fields.Begin))
	h, lists := http.Header{}, make([]string, 0, 8)
	for name, value := range r.Headers() {
		begin := text.Len()
		text.Write(name)
		text.Write(value)
		field := text.String()[begin:]
		key := http.CanonicalHeaderKey(field[:len(name)])
		if earlier := h[key]; earlier != nil {
			h[key] = append(earlier, field[len(name):])
			continue
		}
		lists = append(lists, field[len(name):])
		h[key] = slices.Clip(lists[len(lists)-1:])
	}
	return h
}

func newTrailer(fields iter.Seq2[[]byte, []byte]) http.Header {
	h := http.Header{}
	for name, value := range fields {
		h.Add(string(name), string(value))
	}
	return h
}

// tidyHeader moves out of the header what net/http keeps elsewhere.
func tidyHeader(r *http.Request) {
	h := r.Header
	delete(h, "Host")
	if lengths := h["Content-Length"]; len(lengths) > 1 {
		h["Content-Length"] = lengths[:1]
	}
	if h.Get("Pragma") == "no-cache" && h["Cache-Control"] == nil {
		h.Set("Cache-Control", "no-cache")
	}
	if r.ContentLength >= 0 {
		return
	}
	for _, name := range declaredTrailers(h) {
		if r.Trailer == nil {
			r.Trailer = http.Header{}
		}
		r.Trailer[name] = nil
	}
	delete(h, "Transfer-Encoding")
	delete(h, "Trailer")
}

func declaredTrailers(h http.Header) (names []string) {
	for _, list := range h["Trailer"] {
		for name := range strings.SplitSeq(list, ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				names = append(names, http.CanonicalHeaderKey(name))
			}
		}
	}
	return names
}
