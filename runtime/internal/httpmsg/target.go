package httpmsg

import (
	"bytes"
	"net/url"
)

// rewritten is the parts of a target that was not a plain path.
type rewritten struct{ host, path []byte }

// A Path is the bytes at the start of a target that net/url would leave as they are.
type Path struct {
	End     int
	unclean bool
}

// ScanPath finds the Path that begins at raw[i].
func ScanPath(raw []byte, i int) (p Path) {
	for ; uint(i) < uint(len(raw)); i++ {
		b := raw[i]
		if classes[b]&pathByte != 0 {
			continue
		}
		if b != '/' && (b != '%' || !isEscape(raw[i:])) {
			break
		}
		if b == '/' && i+1 < len(raw) && (raw[i+1] == '/' || raw[i+1] == '.') {
			p.unclean = true
		}
	}
	p.End = i
	return p
}

// SetPath sets a target that is a Path with a leading slash, and perhaps a query with no blank.
func (h *Head) SetPath(target Span, p Path) {
	h.target, h.pathEnd, h.unclean = target, int32(p.End), p.unclean
}

// SetTarget reads the target at s, which is not empty, and reports whether it is
// valid for h.Method. It takes an ordinary path in place, and leaves the rest to net/url.
func (h *Head) SetTarget(raw []byte, s Span) bool {
	target, path := s.Of(raw), ScanPath(raw[:s.End], int(s.Begin))
	h.SetPath(s, path)
	switch rest := raw[path.End:s.End]; {
	case len(rest) > 0 && (bytes.IndexByte(rest, ' ') >= 0 || bytes.IndexByte(rest, '\t') >= 0):
		return false
	case target[0] == '/' && (len(rest) == 0 || rest[0] == '?'):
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
	h.unclean = true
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

// Unclean reports whether the path may have empty or dot segments.
func (h *Head) Unclean() bool { return h.unclean }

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
	for {
		for uint(end) < uint(len(path)) && path[end] > '/' {
			end++
		}
		if end >= len(path) || path[end] == '/' {
			break
		}
		escaped = escaped || path[end] == '%'
		end++
	}
	segment = path[1:end:end]
	if escaped {
		segment = UnescapePath(segment)
	}
	return segment, path[end:]
}
