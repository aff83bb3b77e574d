package h2wire

import (
	"encoding/binary"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
)

var version = httpmsg.Version{Name: "HTTP/2.0", Major: 2, MarksEnd: true, CutField: cutField}

// A field is stored as the lengths of its name and its value, and then those.
const (
	lengthsSize = 8
	// fieldOverhead is what RFC 9113 adds to the size of each field of a list.
	fieldOverhead = 32
)

func appendStored(dst []byte, name string, valueSize int) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, uint64(len(name))|uint64(valueSize)<<32), name...)
}

func cutField(stored []byte) (name, value, rest []byte) {
	if len(stored) == 0 {
		return nil, nil, nil
	}
	lengths := binary.LittleEndian.Uint64(stored)
	middle := lengthsSize + int(uint32(lengths))
	end := middle + int(lengths>>32)
	return stored[lengthsSize:middle:middle], stored[middle:end:end], stored[end:]
}

// A pseudo is a set of pseudo-headers.
type pseudo uint8

const (
	hasMethod pseudo = 1 << iota
	hasScheme
	hasPath
	hasAuthority
)

// A fieldReader checks the fields of a block, and makes the same request of them that
// HTTP/1 would have brought: the authority is its Host, and its cookies are one field.
type fieldReader struct {
	head    *httpmsg.Head // nil for trailers
	text    []byte        // the target, and then the stored fields
	cookies []byte
	room    int // that is left of max_header

	path, authority string
	seen            pseudo
	regular         bool // a field has come that is no pseudo-header
	hasHost         bool
	grpc            bool

	mistake *Error
	refusal *httpmsg.Error
}

func (r *fieldReader) begin(h *httpmsg.Head, limit int) {
	*r = fieldReader{head: h, text: r.text[:0], cookies: r.cookies[:0], room: limit, regular: h == nil}
	if h != nil {
		*h = httpmsg.Head{Version: &version, Length: -1}
	}
}

func (r *fieldReader) full() bool { return r.room < 0 }

// add reports whether more fields are wanted.
func (r *fieldReader) add(name, value string) bool {
	r.room -= len(name) + len(value) + fieldOverhead
	switch {
	case r.full():
		r.refusal = httpwire.ErrLargeHeader
		if name == ":path" {
			r.refusal = httpwire.ErrLongTarget
		}
		return false
	case name != "" && name[0] == ':':
		r.addPseudo(name, value)
	default:
		r.addRegular(name, httpmsg.Trim(value))
	}
	return r.mistake == nil
}

func (r *fieldReader) addPseudo(name, value string) {
	if r.regular {
		r.mistake = errPseudo
		return
	}
	var which pseudo
	switch name {
	case ":method":
		which, r.head.Method = hasMethod, value
	case ":scheme":
		which = hasScheme
	case ":path":
		which, r.path = hasPath, value
	case ":authority":
		which, r.authority = hasAuthority, value
	}
	if which == 0 || r.seen&which != 0 || value == "" && which != hasAuthority {
		r.mistake = errPseudo
	}
	r.seen |= which
}

// endPseudo stores what the pseudo-headers have said.
func (r *fieldReader) endPseudo() {
	r.regular = true
	if r.head.Method == "CONNECT" {
		r.path = r.authority
	}
	r.text = append(r.text, r.path...)
	r.head.Fields.Begin = int32(len(r.text))
	if r.authority != "" {
		r.setHost(r.authority)
	}
}

func (r *fieldReader) setHost(host string) {
	switch {
	case httpmsg.Prefix(host, httpmsg.HostByte) < len(host):
		r.refusal = httpwire.ErrHost
	case !r.hasHost:
		r.hasHost = true
		r.store("host", host)
		r.head.Host = httpmsg.Span{Begin: int32(len(r.text) - len(host)), End: int32(len(r.text))}
	case !httpmsg.EqualFold(r.head.Host.Of(r.text), host): // a proxy may have gone by the other
		r.refusal = httpwire.ErrHost
	}
}

func (r *fieldReader) addRegular(name, value string) {
	if !r.regular {
		r.endPseudo()
	}
	switch {
	case name == "" || httpmsg.Prefix(name, httpmsg.LowerTokenByte) < len(name):
		r.mistake = errField
		return
	case isHopByHop(name) && (name != "te" || !httpmsg.EqualFold(value, "trailers")):
		r.mistake = errHopByHop
		return
	case r.head == nil:
	case name == "host":
		r.setHost(value)
		return
	case name == "cookie":
		r.addCookie(value)
		return
	case name == "content-length":
		r.setLength(value)
	case name == "content-type":
		r.grpc = httpmsg.IsGRPC(value)
	case name == "expect":
		r.setExpect(value)
	}
	r.store(name, value)
}

// isHopByHop reports whether a name in lower case is of those that HTTP/2 has no place for.
func isHopByHop(name string) bool {
	switch name {
	case "connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade":
		return true
	}
	return false
}

func (r *fieldReader) store(name, value string) {
	r.text = append(appendStored(r.text, name, len(value)), value...)
	r.check(r.text[len(r.text)-len(value):])
	if r.head != nil {
		r.head.NoteName(len(name), name[0])
	}
}

// check refuses what HTTP/1 does, so that a proxy cannot be made to split a request.
func (r *fieldReader) check(value []byte) {
	for i := httpwire.NextControl(value, 0); i < len(value); i = httpwire.NextControl(value, i+1) {
		if value[i] != '\t' {
			r.mistake = errField
		}
	}
}

func (r *fieldReader) addCookie(value string) {
	if len(r.cookies) > 0 && value != "" {
		r.cookies = append(r.cookies, "; "...)
	}
	r.cookies = append(r.cookies, value...)
}

func (r *fieldReader) setLength(value string) {
	n := httpmsg.ParseLength(value)
	if n < 0 || r.head.Length >= 0 && n != r.head.Length {
		r.mistake = errLength
	}
	r.head.Length = n
}

func (r *fieldReader) setExpect(value string) {
	if httpmsg.HasToken(value, "100-continue") {
		r.head.Continue = true
	} else if value != "" {
		r.refusal = httpwire.ErrExpect
	}
}

// endHead applies the rules that span several fields.
func (r *fieldReader) endHead(ended bool) {
	if r.mistake != nil {
		return
	}
	if !r.regular {
		r.endPseudo()
	}
	h := r.head
	if len(r.cookies) > 0 {
		r.check(r.cookies)
		r.text = append(appendStored(r.text, "cookie", len(r.cookies)), r.cookies...)
		h.NoteName(len("cookie"), 'c')
	}
	h.Fields.End = int32(len(r.text))
	if ended && h.Length > 0 {
		r.mistake = errLength
	} else if ended {
		h.Length = 0
	}
	h.Continue = h.Continue && h.Length != 0
	if !r.full() {
		r.setTarget()
	}
}

func (r *fieldReader) setTarget() {
	h, target := r.head, httpmsg.Span{End: int32(len(r.path))}
	connects := h.Method == "CONNECT"
	switch {
	case connects && (r.seen != hasMethod|hasAuthority || r.path == ""), !connects && r.seen|hasAuthority != hasMethod|hasScheme|hasPath|hasAuthority:
		r.mistake = errPseudo
	case httpmsg.Prefix(h.Method, httpmsg.TokenByte) < len(h.Method), httpwire.NextControl(target.Of(r.text), 0) < len(r.path):
		r.mistake = errField
	case !connects && r.path[0] != '/' && r.path != "*", !h.SetTarget(r.text, target):
		r.refusal = httpwire.ErrTarget
	}
}
