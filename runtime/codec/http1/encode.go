package http1

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errUnasked  = errors.New("http1: no request is waiting for a response")
	errBegun    = errors.New("http1: the response has begun, so only a More or a Last can follow")
	errNotBegun = errors.New("http1: a More or a Last needs a First before it")
	errMismatch = errors.New("http1: the body does not have the length that Content-Length gives")
)

// A framing is how the end of a response's body is marked.
type framing uint8

const (
	notBegun framing = iota
	bodiless         // what the handler writes is left out
	byLength
	byChunks
	byClose
	complete // all is encoded, and finish is due
)

// Encode appends a response, or a part of one. After an error nothing has changed,
// so another can be written in its place.
func (c *Codec) Encode(dst []byte, r Response) ([]byte, error) {
	dst, err := c.encode(dst, &r)
	if c.framing == complete {
		c.finish()
	}
	return dst, err
}

func (c *Codec) encode(dst []byte, r *Response) ([]byte, error) {
	switch continues := r.Part >= More; {
	case c.phase != answering:
		return nil, errUnasked
	case continues && c.framing == notBegun:
		return nil, errNotBegun
	case continues:
		return c.appendPart(dst, r)
	case c.framing != notBegun:
		return nil, errBegun
	}
	status := cmp.Or(r.Status, 200)
	if status < 100 || status > 999 {
		return nil, fmt.Errorf("http1: %d is not a status", status)
	}
	given, err := inspect(r.Header)
	switch {
	case err != nil:
		return nil, err
	case status < 200 && status != 101:
		return c.appendInformational(dst, status, r.Header), nil
	case status == 101 || status/100 == 2 && c.head.method == "CONNECT":
		c.endStream(nil)
		c.resume()
		c.await(switched)
		c.count(status)
		c.logAccess(nil)
		return append(appendFields(appendStatus(dst, status, false), r.Header, true), "\r\n"...), nil
	}
	return c.appendFinal(dst, status, r, given)
}

// given is what a handler's own fields say.
type given struct {
	length                   int64 // -1 for none
	date, contentType, close bool
}

func inspect(header []Field) (g given, err error) {
	g.length = -1
	for _, f := range header {
		switch {
		case f.Name == "" || prefix(f.Name, tokenByte) < len(f.Name):
			return g, fmt.Errorf("http1: %q cannot be the name of a field", f.Name)
		case equalFold(f.Name, "content-length"):
			n := parseLength(f.Value)
			if n < 0 || g.length >= 0 && n != g.length {
				return g, fmt.Errorf("http1: %q cannot be the Content-Length", f.Value)
			}
			g.length = n
		case equalFold(f.Name, "date"):
			g.date = true
		case equalFold(f.Name, "content-type"):
			g.contentType = true
		case equalFold(f.Name, "connection"):
			g.close = g.close || hasToken(f.Value, "close")
		}
	}
	return g, nil
}

func (c *Codec) appendInformational(dst []byte, status int, header []Field) []byte {
	if c.head.is(http10) { // whose clients would take it for the answer
		return dst
	}
	if status == 100 && c.body != nil {
		c.body.uninvited = false
	}
	return append(appendFields(appendStatus(dst, status, false), header, true), "\r\n"...)
}

func (c *Codec) appendFinal(dst []byte, status int, r *Response, given given) ([]byte, error) {
	h, size := &c.head, int64(len(r.Body))
	framing, length := byLength, given.length
	// A HEAD that is answered with nothing does not show that a GET would be.
	if length < 0 && r.Part == Whole && (size > 0 || !h.is(headMethod)) {
		length = size
	}
	switch {
	case status == 204 || status == 304:
		framing, length = bodiless, -1
	case h.is(headMethod):
		framing = bodiless
	case length < 0 && h.is(http10):
		framing = byClose
	case length < 0:
		framing = byChunks
	case size > length || size < length && r.Part == Whole:
		return nil, errMismatch
	}

	c.since = c.conn.Now()
	c.count(status)
	if dst = appendStatus(dst, status, h.is(http10)); !given.date {
		dst = appendDate(dst, c.since)
	}
	if r.ContentType != "" && !given.contentType {
		dst = appendValue(append(dst, "Content-Type: "...), r.ContentType)
	}
	usual := loop.Prompt(c.conn) && !c.conn.Draining()
	if !usual && c.mustBeLast(status) || h.is(wantsClose) || given.close || framing == byClose || c.body != nil && c.abandonsBody(r.Part == Whole) {
		c.closing = true
	}
	if len(r.Header) > 0 {
		dst = appendFields(dst, r.Header, !c.closing)
	}
	if c.closing {
		dst = append(dst, "Connection: close\r\n"...)
	} else if h.is(http10) {
		dst = append(dst, "Connection: keep-alive\r\n"...)
	}
	if length >= 0 {
		dst = append(strconv.AppendInt(append(dst, "Content-Length: "...), length, 10), "\r\n"...)
	} else if framing == byChunks {
		dst = append(dst, "Transfer-Encoding: chunked\r\n"...)
	}
	if c.framing, c.owed = framing, length; framing == bodiless {
		c.owed = maxOmitted
	}
	if dst = c.appendBody(append(dst, "\r\n"...), r.Body); r.Part == Whole {
		c.framing = complete
	}
	return dst, nil
}

func (c *Codec) appendPart(dst []byte, r *Response) ([]byte, error) {
	last, size := r.Part != More, int64(len(r.Body))
	if c.framing == byLength && (size > c.owed || last && size < c.owed) {
		return nil, errMismatch
	}
	if _, err := inspect(r.Header); err != nil && last {
		return nil, err
	}
	c.since = c.conn.Now()
	if dst = c.appendBody(dst, r.Body); !last {
		// What is left out never fills the output, so nothing else would stop a
		// handler that writes for as long as the connection is writable.
		if c.framing == bodiless {
			if c.owed -= size; c.owed < 0 {
				c.conn.Close(nil)
			}
		}
		return dst, nil
	}
	if c.framing == byChunks {
		dst = append(appendFields(append(dst, "0\r\n"...), r.Header, false), "\r\n"...)
	}
	c.framing = complete
	return dst, nil
}

func (c *Codec) appendBody(dst, body []byte) []byte {
	if c.framing == bodiless || len(body) == 0 {
		return dst
	}
	if c.entry != nil {
		c.entry.bytes += len(body)
	}
	if c.framing == byChunks {
		dst = append(strconv.AppendInt(dst, int64(len(body)), 16), "\r\n"...)
		return append(append(dst, body...), "\r\n"...)
	}
	c.owed -= int64(len(body))
	return append(dst, body...)
}

func appendStatus(dst []byte, status int, old bool) []byte {
	switch {
	case old:
		dst = append(dst, "HTTP/1.0 "...)
	case status == 200:
		return append(dst, "HTTP/1.1 200 OK\r\n"...)
	default:
		dst = append(dst, "HTTP/1.1 "...)
	}
	dst = append(strconv.AppendInt(dst, int64(status), 10), ' ')
	return append(append(dst, reasons[status]...), "\r\n"...)
}

// appendFields leaves out those that frame the body, which the codec writes.
func appendFields(dst []byte, header []Field, withConnection bool) []byte {
	for _, f := range header {
		if !equalFold(f.Name, "content-length") && !equalFold(f.Name, "transfer-encoding") && (withConnection || !equalFold(f.Name, "connection")) {
			dst = appendValue(append(append(dst, f.Name...), ": "...), f.Value)
		}
	}
	return dst
}

func appendValue(dst []byte, value string) []byte {
	i := len(dst)
	dst = append(append(dst, value...), "\r\n"...)
	for end := len(dst) - 2; ; i++ {
		if i = nextControl(dst, i); i >= end {
			return dst
		}
		if dst[i] != '\t' {
			dst[i] = ' '
		}
	}
}

const dateLayout = "Date: Mon, 02 Jan 2006 15:04:05 GMT\r\n"

type dateField struct {
	second int64
	line   [len(dateLayout)]byte
}

var lastDate atomic.Pointer[dateField]

func appendDate(dst []byte, now time.Time) []byte {
	d := lastDate.Load()
	if d == nil || d.second != now.Unix() {
		d = &dateField{second: now.Unix()}
		now.UTC().AppendFormat(d.line[:0], dateLayout)
		lastDate.Store(d)
	}
	return append(dst, d.line[:]...)
}
