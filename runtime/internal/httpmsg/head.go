package httpmsg

// A Version is what the shared code has to know of a version of HTTP.
type Version struct {
	Name         string // such as HTTP/1.1
	Major, Minor int
	// Coding is the transfer coding of a body that has no length, if there is one.
	Coding string
	// MarksEnd says that a client can tell the end of a response that has no length
	// from a close.
	MarksEnd bool
	// Serial says that the next request comes behind this one's body, so a body
	// that is left unread may end the connection.
	Serial bool
	// CutField takes the first field from a header or from trailers, which each
	// version stores in a form of its own. The name is nil at the end.
	CutField func(fields []byte) (name, value, rest []byte)
	// SeekField, if there is one, skips fields that do not have the name, faster than cutting them.
	SeekField func(fields []byte, name string) []byte
}

// A Head is what a version has read of a request before its body. The text is in a
// buffer that is kept apart, so that an idle connection keeps no input alive.
type Head struct {
	Version *Version
	Method  string
	Length  int64 // of the body; -1 if it is not given

	Host   Span
	Fields Span // a body that came with the head begins at its end

	Close    bool // the client wants no further request on the connection
	Continue bool // the client waits for 100 Continue before it sends the body

	plain     bool
	pathEnd   int32
	names     Names
	target    Span
	rewritten *rewritten
}

// Names is a rough set of fields' names.
type Names uint64

// With adds the name that has that length and first byte.
func (n Names) With(length int, first byte) Names {
	return n | 1<<(uint(length*7+int(first|0x20))%64)
}

// NoteName lets [Head.MayHave] answer without a look at the fields. A version calls it
// with the length and the first byte of every field's name, or of none.
func (h *Head) NoteName(length int, first byte) { h.names = h.names.With(length, first) }

// NoteNames is NoteName for several.
func (h *Head) NoteNames(n Names) { h.names |= n }

// MayHave is true if there is a field of that name, and seldom otherwise.
func (h *Head) MayHave(name string) bool {
	return h.names == 0 || name != "" && h.names.With(len(name), name[0]) == h.names
}

// A Span is a range of a request's buffer.
type Span struct{ Begin, End int32 }

// Of returns the bytes of the range, with no room to append.
func (s Span) Of(raw []byte) []byte { return raw[s.Begin:s.End:s.End] }

// MethodName returns b as a string, and allocates only for a method that is not well known.
func MethodName(b []byte) string {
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
