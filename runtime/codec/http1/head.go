package http1

import (
	"bytes"
	"net/url"
)

// A head is what is known of a request. It has offsets where it could have
// slices, so that an idle connection keeps no input buffer alive. A response
// changes nothing in it, since work off the loop may be reading it.
type head struct {
	method       string
	target, path span
	host         span
	fields, size int32 // where the fields begin, and where the head ends
	route        int32 // see RouteOf
	serial       uint32
	traits       traits
	lengthDigits uint8
	length       int64 // of the body; -1 if it is chunked
	codec        *Codec
	router       *Router
	rewritten    *rewritten
	body         *pendingBody // nil if the body came with the head
}

type span struct{ begin, end int32 }

func (s span) of(b []byte) []byte { return b[s.begin:s.end:s.end] }

// rewritten is the parts of a target that was not a plain path.
type rewritten struct{ host, path []byte }

type traits uint16

const (
	http10 traits = 1 << iota
	headMethod
	hasHost
	chunked
	wantsClose
	wantsKeepAlive
	wantsContinue
	unclean     // the path may have empty or dot segments
	foldable    // the last field may go on in the next line
	badTrailers // the Trailer field names one that frames the message
)

func (h *head) is(t traits) bool { return h.traits&t != 0 }

// parse reads the lines that have arrived, and reports whether that is all of
// them. An empty line in place of the request line is a whole head with no method.
func (h *head) parse(s *lineScanner, in []byte) (whole bool, err error) {
	for {
		if s.begin > 0 && s.scanned == s.begin {
			if err := h.skim(s, in); err != nil {
				return false, err
			}
			if uint16(wordAt(in, int(s.begin))) == '\r'|'\n'<<8 {
				h.size = s.begin + 2
				return true, h.check()
			}
		}
		begin := s.begin
		line, ending, err := s.next(in)
		switch {
		case ending == 0:
			return false, err
		case len(line) == 0:
			h.size = s.begin
			return true, h.check()
		case begin == 0:
			h.fields = s.begin
			err = h.requestLine(line)
		default:
			err = h.field(line, begin)
		}
		if err != nil {
			return false, err
		}
	}
}

func (h *head) requestLine(line []byte) error {
	const versionSize = len(" HTTP/1.1")
	space, end := prefix(line, tokenByte), len(line)-versionSize
	if space == 0 || space+1 >= end || line[space] != ' ' {
		return errRequestLine
	}
	if v := line[end:]; string(v) != " HTTP/1.1" {
		switch {
		case string(v[:6]) != " HTTP/" || v[6]-'0' > 9 || v[7] != '.' || v[8]-'0' > 9:
			return errRequestLine
		case v[6] != '1':
			return errVersion
		case v[8] == '0':
			h.traits |= http10
		}
	}
	if h.method = methodName(line[:space]); h.method == "HEAD" {
		h.traits |= headMethod
	}
	h.target = span{int32(space + 1), int32(end)}
	return h.readTarget(line[space+1 : end])
}

// methodName allocates only for a method that is not well known.
func methodName(b []byte) string {
	if string(b) == "GET" {
		return "GET"
	}
	for _, name := range [...]string{"POST", "PUT", "DELETE", "HEAD", "PATCH", "OPTIONS", "QUERY", "CONNECT", "TRACE"} {
		if string(b) == name {
			return name
		}
	}
	return string(b)
}

// readTarget takes an ordinary path in place, and leaves the rest to net/url.
func (h *head) readTarget(target []byte) error {
	end := len(target)
	for i, b := range target {
		if classes[b]&pathByte != 0 {
			continue
		}
		if b != '/' && (b != '%' || !isEscape(target[i:])) {
			end = i
			break
		}
		if b == '/' && i+1 < len(target) && (target[i+1] == '/' || target[i+1] == '.') {
			h.traits |= unclean
		}
	}
	h.path = span{h.target.begin, h.target.begin + int32(end)}
	switch rest := target[end:]; {
	case len(rest) > 0 && (bytes.IndexByte(rest, ' ') >= 0 || bytes.IndexByte(rest, '\t') >= 0):
		return errRequestLine
	case target[0] == '/' && (len(rest) == 0 || rest[0] == '?'):
		return nil
	case string(target) == "*" && h.method == "OPTIONS":
		return nil
	}
	return h.rewriteTarget(string(target))
}

func isEscape(b []byte) bool { return len(b) > 2 && unhex(b[1]) >= 0 && unhex(b[2]) >= 0 }

func (h *head) rewriteTarget(target string) error {
	isPath := target[0] == '/'
	if h.method == "CONNECT" && !isPath {
		target = "http://" + target
	}
	u, err := url.ParseRequestURI(target)
	if err != nil || !isPath && u.Host == "" || u.User != nil || prefix(u.Host, hostByte) < len(u.Host) {
		return errTarget
	}
	h.rewritten = &rewritten{[]byte(u.Host), []byte(u.EscapedPath())}
	h.traits |= unclean
	return nil
}

// field checks the line at that offset.
func (h *head) field(line []byte, offset int32) error {
	colon := prefix(line, tokenByte)
	if colon == 0 || colon == len(line) || line[colon] != ':' {
		if h.is(foldable) && isFold(line) {
			return nil
		}
		return errField
	}
	return h.named(line[:colon], line[colon+1:], offset+int32(colon)+1)
}

// named notes what a field says of the framing. The offset is that of rest.
func (h *head) named(name, rest []byte, offset int32) error {
	h.traits &^= foldable
	switch {
	case string(name) == "Host" || equalFold(name, "host"):
		return h.setHost(rest, offset)
	case string(name) == "Connection" || equalFold(name, "connection"):
		h.setConnection(rest)
	case string(name) == "Content-Length" || equalFold(name, "content-length"):
		return h.setLength(trim(rest))
	case equalFold(name, "transfer-encoding"):
		return h.setCoding(trim(rest))
	case equalFold(name, "expect"):
		return h.setExpect(trim(rest))
	case equalFold(name, "trailer"):
		if hasToken(rest, "content-length") || hasToken(rest, "transfer-encoding") || hasToken(rest, "trailer") {
			h.traits |= badTrailers
		}
	default:
		h.traits |= foldable
	}
	return nil
}

// isFold reports whether a line continues a field. One with only spaces does not:
// a proxy could take it for the end of the head.
func isFold(line []byte) bool { return isSpace(line[0]) && len(trim(line)) > 0 }

func (h *head) setHost(rest []byte, offset int32) error {
	for len(rest) > 0 && isSpace(rest[0]) {
		rest, offset = rest[1:], offset+1
	}
	n := prefix(rest, hostByte)
	if h.is(hasHost) || len(trim(rest[n:])) > 0 {
		return errHost
	}
	h.traits |= hasHost
	h.host = span{offset, offset + int32(n)}
	return nil
}

func (h *head) setConnection(list []byte) {
	if string(list) == " keep-alive" {
		h.traits |= wantsKeepAlive
		return
	}
	if hasToken(list, "close") {
		h.traits |= wantsClose
	}
	if hasToken(list, "keep-alive") {
		h.traits |= wantsKeepAlive
	}
}

// setLength takes a second Content-Length only if it is the first to the letter.
func (h *head) setLength(value []byte) error {
	n := parseLength(value)
	if n < 0 || h.lengthDigits > 0 && (n != h.length || len(value) != int(h.lengthDigits)) {
		return errLength
	}
	h.length, h.lengthDigits = n, uint8(len(value))
	return nil
}

func (h *head) setCoding(list []byte) error {
	last := bytes.LastIndexByte(list, ',') + 1
	switch {
	case h.is(chunked) || !equalFold(trim(list[last:]), "chunked"):
		return errFraming
	case last > 0:
		return errCoding
	}
	h.traits |= chunked
	return nil
}

func (h *head) setExpect(value []byte) error {
	if hasToken(value, "100-continue") {
		h.traits |= wantsContinue
	} else if len(value) > 0 {
		return errExpect
	}
	return nil
}

// check applies the rules that span several fields.
func (h *head) check() error {
	if h.traits&^(foldable|wantsKeepAlive|headMethod) == hasHost || h.method == "" {
		return nil
	}
	switch {
	case !h.is(hasHost | http10):
		return errHost
	case h.is(chunked) && (h.lengthDigits > 0 || h.is(http10|badTrailers)):
		return errFraming
	case h.is(chunked):
		h.length = -1
	}
	if h.is(http10) || h.length == 0 {
		h.traits &^= wantsContinue
	}
	if h.is(http10) && !h.is(wantsKeepAlive) {
		h.traits |= wantsClose
	}
	return nil
}
