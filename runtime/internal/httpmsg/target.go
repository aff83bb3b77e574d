package httpmsg

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"net/url"
)

// rewritten is the parts of a target that was not a plain path.
type rewritten struct{ host, path []byte }

// ScanPath returns the end of the bytes from raw[i] on that net/url would leave as they are
// in a path. They are plain if they have no escape, and no segment that could be empty or dots.
func ScanPath(raw []byte, i int) (end int, plain bool) {
	plain = true
	for ; uint(i) < uint(len(raw)); i++ {
		switch b := raw[i]; {
		case classes[b]&PathByte != 0:
		case b == '/':
			plain = plain && (i+1 == len(raw) || raw[i+1] != '/' && raw[i+1] != '.')
		case b == '%' && isEscape(raw[i:]):
			plain = false
		default:
			return i, plain
		}
	}
	return i, plain
}

// SetPlainTarget sets one that is a plain path with a leading slash, and perhaps a query with no blank.
func (h *Head) SetPlainTarget(target Span, pathEnd int32) {
	h.target, h.pathEnd, h.plain = target, pathEnd, true
}

// SetTarget reads the target at s, which is not empty, and reports whether it is
// valid for h.Method. It takes an ordinary path in place, and leaves the rest to net/url.
func (h *Head) SetTarget(raw []byte, s Span) bool {
	target := s.Of(raw)
	pathEnd, plain := ScanPath(raw[:s.End], int(s.Begin))
	h.target, h.pathEnd = s, int32(pathEnd)
	switch rest := raw[pathEnd:s.End]; {
	case len(rest) > 0 && (bytes.IndexByte(rest, ' ') >= 0 || bytes.IndexByte(rest, '\t') >= 0):
		return false
	case target[0] == '/' && (len(rest) == 0 || rest[0] == '?'):
		h.plain = plain
		return true
	case string(target) == "*" && h.Method == "OPTIONS":
		return true
	}
	return h.rewriteTarget(string(target))
}

func isEscape(b []byte) bool { return len(b) > 2 && Unhex(b[1]) >= 0 && Unhex(b[2]) >= 0 }

func (h *Head) rewriteTarget(target string) bool {
	isPath := target[0] == '/'
	if h.Method == "CONNECT" && !isPath {
		target = "http://" + target
	}
	u, err := url.ParseRequestURI(target)
	if err != nil || !isPath && u.Host == "" || u.User != nil || Prefix(u.Host, HostByte) < len(u.Host) {
		return false
	}
	h.rewritten = &rewritten{[]byte(u.Host), []byte(u.EscapedPath())}
	return true
}

// Target returns the target as it was sent.
func (h *Head) Target(raw []byte) []byte { return h.target.Of(raw) }

// Authority returns the host of an absolute target, or else that of h.Host.
func (h *Head) Authority(raw []byte) []byte {
	if w := h.rewritten; w != nil && len(w.host) > 0 {
		return w.host
	}
	return h.Host.Of(raw)
}

// EscapedPath returns the path of the target, with its escapes.
func (h *Head) EscapedPath(raw []byte) []byte {
	if w := h.rewritten; w != nil {
		return w.path
	}
	return raw[h.target.Begin:h.pathEnd:h.pathEnd]
}

// Plain reports whether the target is a plain path, in the sense of [ScanPath], and perhaps a query.
func (h *Head) Plain() bool { return h.plain }

// UnescapePath decodes a path or a part of one. It allocates only if there is an escape.
func UnescapePath(b []byte) []byte {
	if bytes.IndexByte(b, '%') < 0 {
		return b
	}
	s, _ := url.PathUnescape(string(b)) // SetTarget has checked the escapes
	return []byte(s)
}

// Segment returns the first segment of a path, decoded, and what follows it. A
// final slash is the segment "/".
func Segment(path []byte) (segment, rest []byte) {
	if len(path) == 1 {
		return path, nil
	}
	end, escaped := 1, false
	for ; end <= len(path)-8; end += 8 {
		const ones = 0x0101010101010101
		word := binary.LittleEndian.Uint64(path[end : end+8])
		if below := (word - '0'*ones) &^ word & (0x80 * ones); below != 0 { // as a slash and a percent sign are
			end += bits.TrailingZeros64(below) >> 3
			break
		}
	}
	for ; uint(end) < uint(len(path)) && path[end] != '/'; end++ {
		if path[end] == '%' {
			escaped = true
		}
	}
	segment = path[1:end:end]
	if escaped {
		segment = UnescapePath(segment)
	}
	return segment, path[end:]
}
