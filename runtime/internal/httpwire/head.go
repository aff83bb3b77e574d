package httpwire

import (
	"bytes"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// traits are what a request says of the framing of itself and of its response.
type traits uint16

const (
	http10 traits = 1 << iota
	headMethod
	connectMethod
	hasHost
	chunked
	wantsClose
	wantsKeepAlive
	wantsContinue
	foldable    // the last field may go on in the next line
	badTrailers // the Trailer field names one that frames the message
)

func (c *Conn) is(t traits) bool { return c.traits&t != 0 }

// NextHead forgets the last request, so that [Conn.ReadHead] begins a new one.
func (c *Conn) NextHead() { c.lines, c.traits, c.lengthDigits = lineScanner{}, 0, 0 }

// ReadHead reads into h the lines that have arrived, and reports whether that is all
// of them. Until it is, call it again with the same h and more of the same input. An
// empty line in place of the request line is a whole head with no method.
func (c *Conn) ReadHead(h *httpmsg.Head, in []byte) (whole bool, err error) {
	s := &c.lines
	for {
		if s.scanned == s.begin {
			if whole, err := c.skim(h, in); whole || err != nil {
				return whole, err
			}
		}
		begin := s.begin
		line, ending, err := s.next(in)
		switch {
		case ending == 0:
			return false, err
		case len(line) == 0:
			h.Fields.End = s.begin
			return true, c.check(h)
		case begin == 0:
			h.Fields.Begin = s.begin
			err = c.requestLine(h, line)
		default:
			err = c.field(h, line, begin)
		}
		if err != nil {
			return false, err
		}
	}
}

// TooLong returns the error for a head that has reached its limit unfinished.
func TooLong(h *httpmsg.Head) error {
	if h.Method == "" {
		return ErrLongTarget
	}
	return ErrLargeHeader
}

func (c *Conn) requestLine(h *httpmsg.Head, line []byte) error {
	const versionSize = len(" HTTP/1.1")
	space, end := httpmsg.Prefix(line, httpmsg.TokenByte), len(line)-versionSize
	if space == 0 || space+1 >= end || line[space] != ' ' {
		return errRequestLine
	}
	h.Version = &version11
	if v := line[end:]; string(v) != " HTTP/1.1" {
		switch {
		case string(v[:6]) != " HTTP/" || v[6]-'0' > 9 || v[7] != '.' || v[8]-'0' > 9:
			return errRequestLine
		case v[6] != '1':
			return errVersion
		case v[8] == '0':
			c.traits |= http10
			h.Version = &version10
		}
	}
	h.Method = httpmsg.MethodName(line[:space])
	switch h.Method {
	case "HEAD":
		c.traits |= headMethod
	case "CONNECT":
		c.traits |= connectMethod
	}
	target := httpmsg.Span{Begin: int32(space + 1), End: int32(end)}
	valid := h.SetTarget(line, target)
	switch {
	case valid:
		return nil
	case bytes.ContainsAny(target.Of(line), " \t"):
		return errRequestLine
	}
	return ErrTarget
}

// field checks the line at that offset.
func (c *Conn) field(h *httpmsg.Head, line []byte, offset int32) error {
	colon := httpmsg.Prefix(line, httpmsg.TokenByte)
	if colon == 0 || colon == len(line) || line[colon] != ':' {
		if c.is(foldable) && isFold(line) {
			return nil
		}
		return errField
	}
	h.NoteName(colon, line[0])
	return c.named(h, line[:colon], line[colon+1:], offset+int32(colon)+1)
}

// named notes what a field says of the framing. The offset is that of rest.
func (c *Conn) named(h *httpmsg.Head, name, rest []byte, offset int32) error {
	c.traits &^= foldable
	switch {
	case string(name) == "Host" || httpmsg.EqualFold(name, "host"):
		return c.setHost(h, rest, offset)
	case string(name) == "Connection" || httpmsg.EqualFold(name, "connection"):
		c.setConnection(rest)
	case string(name) == "Content-Length" || httpmsg.EqualFold(name, "content-length"):
		return c.setLength(h, httpmsg.Trim(rest))
	case httpmsg.EqualFold(name, "transfer-encoding"):
		return c.setCoding(httpmsg.Trim(rest))
	case httpmsg.EqualFold(name, "expect"):
		return c.setExpect(httpmsg.Trim(rest))
	case httpmsg.EqualFold(name, "trailer"):
		if httpmsg.HasToken(rest, "content-length") || httpmsg.HasToken(rest, "transfer-encoding") || httpmsg.HasToken(rest, "trailer") {
			c.traits |= badTrailers
		}
	default:
		c.traits |= foldable
	}
	return nil
}

// isFold reports whether a line continues a field. One with only spaces does not:
// a proxy could take it for the end of the head.
func isFold(line []byte) bool { return httpmsg.IsSpace(line[0]) && len(httpmsg.Trim(line)) > 0 }

func (c *Conn) setHost(h *httpmsg.Head, rest []byte, offset int32) error {
	for len(rest) > 0 && httpmsg.IsSpace(rest[0]) {
		rest, offset = rest[1:], offset+1
	}
	n := len(rest)
	for n > 0 && httpmsg.IsSpace(rest[n-1]) {
		n--
	}
	if c.is(hasHost) || !httpmsg.All(rest[:n], httpmsg.HostByte) {
		return ErrHost
	}
	c.traits |= hasHost
	h.Host = httpmsg.Span{Begin: offset, End: offset + int32(n)}
	return nil
}

func (c *Conn) setConnection(list []byte) {
	if string(list) == " keep-alive" {
		c.traits |= wantsKeepAlive
		return
	}
	if httpmsg.HasToken(list, "close") {
		c.traits |= wantsClose
	}
	if httpmsg.HasToken(list, "keep-alive") {
		c.traits |= wantsKeepAlive
	}
}

// setLength takes a second Content-Length only if it is the first to the letter.
func (c *Conn) setLength(h *httpmsg.Head, value []byte) error {
	n := httpmsg.ParseLength(value)
	if n < 0 || c.lengthDigits > 0 && (n != h.Length || len(value) != int(c.lengthDigits)) {
		return errLength
	}
	h.Length, c.lengthDigits = n, uint8(len(value))
	return nil
}

func (c *Conn) setCoding(list []byte) error {
	last := bytes.LastIndexByte(list, ',') + 1
	switch {
	case c.is(chunked) || !httpmsg.EqualFold(httpmsg.Trim(list[last:]), "chunked"):
		return errFraming
	case last > 0:
		return errCoding
	}
	c.traits |= chunked
	return nil
}

func (c *Conn) setExpect(value []byte) error {
	if httpmsg.HasToken(value, "100-continue") {
		c.traits |= wantsContinue
	} else if len(value) > 0 {
		return ErrExpect
	}
	return nil
}

// check applies the rules that span several fields.
func (c *Conn) check(h *httpmsg.Head) error {
	if c.traits&^(foldable|wantsKeepAlive|headMethod) == hasHost {
		return nil
	}
	return c.checkUnusual(h)
}

func (c *Conn) checkUnusual(h *httpmsg.Head) error {
	switch {
	case h.Method == "":
		return nil
	case !c.is(hasHost | http10):
		return ErrHost
	case c.is(chunked) && (c.lengthDigits > 0 || c.is(http10|badTrailers)):
		return errFraming
	case c.is(chunked):
		h.Length = -1
	}
	h.Continue = c.is(wantsContinue) && !c.is(http10) && h.Length != 0
	h.Close = c.is(wantsClose) || c.is(http10) && !c.is(wantsKeepAlive)
	return nil
}
