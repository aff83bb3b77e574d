package httpwire

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// ContinueLine invites the body of a client that waits for it. Do not change it.
var ContinueLine = []byte("HTTP/1.1 100 Continue\r\n\r\n")

// AppendInterim appends a response whose plan is Informational or Switching.
func (c *Conn) AppendInterim(dst []byte, p *Plan, r *httpmsg.Response) []byte {
	if p.Kind == Informational && c.is(http10) { // whose clients would take it for the answer
		return dst
	}
	dst = appendStatus(dst, p.Status, false)
	dst = appendFields(dst, r.Header, true)
	return append(dst, "\r\n"...)
}

// AppendFinal appends a response whose plan is Final, dated now. It also returns how
// much of r.Body that includes.
func (c *Conn) AppendFinal(dst []byte, p *Plan, r *httpmsg.Response, now time.Time) (out []byte, body int) {
	dst = appendStatus(dst, p.Status, c.is(http10))
	if !p.date {
		dst = appendDate(dst, now)
	}
	if r.ContentType != "" && !p.contentType {
		dst = appendValue(append(dst, "Content-Type: "...), r.ContentType)
	}
	if len(r.Header) > 0 {
		dst = appendFields(dst, r.Header, !p.Close)
	}
	if p.Close {
		dst = append(dst, "Connection: close\r\n"...)
	} else if c.is(http10) {
		dst = append(dst, "Connection: keep-alive\r\n"...)
	}
	if p.length >= 0 {
		dst = append(strconv.AppendInt(append(dst, "Content-Length: "...), p.length, 10), "\r\n"...)
	} else if p.framing == byChunks {
		dst = append(dst, "Transfer-Encoding: chunked\r\n"...)
	}
	c.framing, c.remaining = p.framing, p.length
	if p.framing == bodiless {
		c.remaining = MaxOmitted
	}
	dst, body = c.appendBody(append(dst, "\r\n"...), r.Body)
	if r.Part == httpmsg.Whole {
		c.framing = complete
	}
	return dst, body
}

// AppendPart appends a More or a Last. It also returns how much of r.Body that includes.
func (c *Conn) AppendPart(dst []byte, r *httpmsg.Response) (out []byte, body int, err error) {
	last, size := r.Part != httpmsg.More, int64(len(r.Body))
	switch {
	case !c.Begun():
		return nil, 0, ErrNotBegun
	case c.framing == byLength && (size > c.remaining || last && size < c.remaining):
		return nil, 0, ErrMismatch
	case !last:
		if c.framing == bodiless {
			c.remaining -= size
		}
		dst, body = c.appendBody(dst, r.Body)
		return dst, body, nil
	}
	if _, err := httpmsg.Inspect(r.Header); err != nil {
		return nil, 0, err
	}
	dst, body = c.appendBody(dst, r.Body)
	if c.framing == byChunks {
		dst = append(appendFields(append(dst, "0\r\n"...), r.Header, false), "\r\n"...)
	}
	c.framing = complete
	return dst, body, nil
}

// FramePart is for a More of size bytes, above 0, that the caller sends by other means.
// It returns what goes before and after them.
func (c *Conn) FramePart(size int) (before, after []byte, err error) {
	switch {
	case !c.Begun():
		return nil, nil, ErrNotBegun
	case c.framing == bodiless || c.framing == byLength && int64(size) > c.remaining:
		return nil, nil, ErrMismatch
	case c.framing == byChunks:
		return appendChunkSize(nil, size), []byte("\r\n"), nil
	}
	c.remaining -= int64(size)
	return nil, nil, nil
}

func appendChunkSize(dst []byte, size int) []byte {
	return append(strconv.AppendInt(dst, int64(size), 16), "\r\n"...)
}

func (c *Conn) appendBody(dst, body []byte) (out []byte, n int) {
	if c.framing == bodiless || len(body) == 0 {
		return dst, 0
	}
	if c.framing == byChunks {
		dst = appendChunkSize(dst, len(body))
		return append(append(dst, body...), "\r\n"...), len(body)
	}
	c.remaining -= int64(len(body))
	return append(dst, body...), len(body)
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
	return append(append(dst, httpmsg.Reason(status)...), "\r\n"...)
}

// appendFields leaves out those that frame the body, which AppendFinal writes.
func appendFields(dst []byte, header []httpmsg.Field, withConnection bool) []byte {
	for _, f := range header {
		if !httpmsg.EqualFold(f.Name, "content-length") && !httpmsg.EqualFold(f.Name, "transfer-encoding") && (withConnection || !httpmsg.EqualFold(f.Name, "connection")) {
			dst = appendValue(append(append(dst, f.Name...), ": "...), f.Value)
		}
	}
	return dst
}

func appendValue(dst []byte, value string) []byte {
	i := len(dst)
	dst = append(append(dst, value...), "\r\n"...)
	for end := len(dst) - 2; ; i++ {
		i = NextControl(dst, i)
		if i >= end {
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

func appendDate(dst []byte, now time.Time) []byte { return append(dst, dateOf(now).line[:]...) }

// Date returns the value of that field. Do not change it.
func Date(now time.Time) []byte { return dateOf(now).line[len("Date: ") : len(dateLayout)-len("\r\n")] }

func dateOf(now time.Time) *dateField {
	d := lastDate.Load()
	if d == nil || d.second != now.Unix() {
		d = &dateField{second: now.Unix()}
		now.UTC().AppendFormat(d.line[:0], dateLayout)
		lastDate.Store(d)
	}
	return d
}
