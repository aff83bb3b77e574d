package http1

import (
	"bytes"
	"iter"
	"net/url"
	"slices"
)

// A Request is borrowed, as are the bytes that its methods return. Those do not
// allocate, except to undo percent-encoding or the folding of a field.
type Request struct {
	raw []byte // the head, and a body that came with it
	h   *head
}

// Method returns GET, POST and so on.
func (r Request) Method() string { return r.h.method }

// Proto returns HTTP/1.1 or HTTP/1.0.
func (r Request) Proto() string {
	if r.h.is(http10) {
		return "HTTP/1.0"
	}
	return "HTTP/1.1"
}

// Target returns the path and the query as they were sent.
func (r Request) Target() []byte { return r.h.target.of(r.raw) }

// Host returns the host that the request is for, with its port if it gave one.
func (r Request) Host() []byte {
	if w := r.h.rewritten; w != nil && len(w.host) > 0 {
		return w.host
	}
	return r.h.host.of(r.raw)
}

// Path returns the path, decoded. [Request.Pattern] tells which route takes it.
func (r Request) Path() []byte { return unescapePath(r.escapedPath()) }

func (r Request) escapedPath() []byte {
	if w := r.h.rewritten; w != nil {
		return w.path
	}
	return r.h.path.of(r.raw)
}

func unescapePath(b []byte) []byte {
	if bytes.IndexByte(b, '%') < 0 {
		return b
	}
	s, _ := url.PathUnescape(string(b)) // the parser has checked the escapes
	return []byte(s)
}

// RawQuery returns what follows the question mark, as it was sent.
func (r Request) RawQuery() []byte {
	_, query, _ := bytes.Cut(r.Target(), []byte("?"))
	return query
}

// Query returns the first value of a parameter, decoded, or nil if there is none.
// As in a browser, a semicolon is text, and so is a % that begins no escape.
func (r Request) Query(name string) []byte {
	for pair := range bytes.SplitSeq(r.RawQuery(), []byte("&")) {
		key, value, hasValue := bytes.Cut(pair, []byte("="))
		if !hasValue {
			value = pair[:0]
		}
		if len(pair) > 0 && string(unescapeQuery(key)) == name {
			return slices.Clip(unescapeQuery(value))
		}
	}
	return nil
}

func unescapeQuery(b []byte) []byte {
	if !bytes.ContainsAny(b, "%+") {
		return b
	}
	plain := make([]byte, 0, len(b))
	for i := 0; i < len(b); i++ {
		switch {
		case b[i] == '+':
			plain = append(plain, ' ')
		case b[i] == '%' && i+2 < len(b) && unhex(b[i+1]) >= 0 && unhex(b[i+2]) >= 0:
			plain = append(plain, byte(unhex(b[i+1])<<4|unhex(b[i+2])))
			i += 2
		default:
			plain = append(plain, b[i])
		}
	}
	return plain
}

// Header returns the first value of a field, whose name may be in any case, or
// nil if there is none.
func (r Request) Header(name string) []byte {
	for key, value := range r.Headers() {
		if equalFold(key, name) {
			return value
		}
	}
	return nil
}

// HasToken reports whether any field of that name lists the token, as
// "Connection: keep-alive, Upgrade" lists upgrade.
func (r Request) HasToken(name, token string) bool {
	for key, value := range r.Headers() {
		if equalFold(key, name) && hasToken(value, token) {
			return true
		}
	}
	return false
}

// Headers iterates over the names and values of the fields, as they were sent.
func (r Request) Headers() iter.Seq2[[]byte, []byte] { return fields(r.raw[r.h.fields:r.h.size]) }

// Trailers iterates over the fields that followed a chunked body.
func (r Request) Trailers() iter.Seq2[[]byte, []byte] {
	var lines []byte
	if r.h.body != nil {
		lines = r.h.body.trailers
	}
	return fields(lines)
}

func fields(lines []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for name, value, rest := cutField(lines); name != nil && yield(name, value); {
			name, value, rest = cutField(rest)
		}
	}
}

// cutField takes the first field from lines that have been checked.
func cutField(lines []byte) (name, value, rest []byte) {
	line, rest := cutLine(lines)
	colon := bytes.IndexByte(line, ':')
	if colon < 0 {
		return nil, nil, nil
	}
	value = trim(line[colon+1:])
	value = value[:len(value):len(value)]
	for len(rest) > 0 && isSpace(rest[0]) {
		var more []byte
		more, rest = cutLine(rest)
		value = append(append(value, ' '), trim(more)...)
	}
	return line[:colon:colon], trim(value), rest
}

func cutLine(lines []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(lines, []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r")), rest
}

// ContentLength returns the length that the request gave for its body, or -1 if
// that is chunked.
func (r Request) ContentLength() int64 { return r.h.length }

// Body returns the body. A route always has all of it; a stage has none of it
// while [Request.BodyPending].
func (r Request) Body() []byte {
	if b := r.h.body; b != nil {
		return b.data
	}
	return r.raw[r.h.size:]
}

// BodyPending reports whether the body is yet to be read. One that is over 64
// KiB, is chunked or waits for 100 Continue is left until the stages have let the
// request pass. A stage that needs it first returns [NeedBody].
func (r Request) BodyPending() bool { return r.h.body != nil && !r.h.body.collected }

// MaxBodyOf returns the max_body of the codec that read r. It is for package httpjson.
func MaxBodyOf(r Request) int { return r.h.codec.maxBody() }

// String returns the method and the path. It leaves out what may be secret.
func (r Request) String() string { return r.Method() + " " + string(r.escapedPath()) }

// Clone returns a request that owns its memory. A body that is pending stays so,
// unless a stage passes the clone on.
func (r Request) Clone() Request {
	h := *r.h
	if h.body != nil {
		h.body = new(*h.body) // whose bytes are never reused
	}
	return Request{bytes.Clone(r.raw), &h}
}
