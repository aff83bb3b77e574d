package nethttp

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// A head is the status and the header as they were at WriteHeader.
type head struct {
	status      int
	fields      []http1.Field
	contentType string
	length      int64 // -1 for none
	sniff       bool
	streamed    bool     // it is not to be given a Content-Length
	declared    []string // trailers
}

// newHead returns a head that can be sent even if it also returns an error.
func newHead(status int, header http.Header) (h head, err error) {
	h = head{status: status, fields: fieldsOf(header), length: -1, declared: declaredTrailers(header)}
	types, typed := header["Content-Type"]
	if status == http.StatusNotModified || len(types) == 1 && types[0] != "" {
		h.fields = slices.DeleteFunc(h.fields, func(f http1.Field) bool { return f.Name == "Content-Type" })
		if status != http.StatusNotModified {
			h.contentType = types[0]
		}
	}
	coding := header.Get("Transfer-Encoding")
	h.sniff = !typed && coding == "" && header.Get("Content-Encoding") == ""

	_, sized := header["Content-Length"] // even if nil, which asks for none
	h.streamed = sized || coding != "" || len(header["Trailer"]) > 0
	for name := range header {
		h.streamed = h.streamed || strings.HasPrefix(name, http.TrailerPrefix)
	}
	if text := header.Get("Content-Length"); text != "" && (coding == "" || coding == "identity") {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 {
			return h, fmt.Errorf("%q cannot be the Content-Length", text)
		}
		h.length, h.streamed = n, false
		h.fields = append(h.fields, http1.Field{Name: "Content-Length", Value: strconv.FormatInt(n, 10)})
	}
	return h, nil
}

func (h *head) allowsBody() bool {
	return h.status >= 200 && h.status != http.StatusNoContent && h.status != http.StatusNotModified
}

// response returns the head with the start of the body.
func (h *head) response(data []byte) http1.Response {
	r := http1.Response{Status: h.status, ContentType: h.contentType, Header: h.fields, Body: data}
	if h.sniff && len(data) > 0 {
		r.ContentType = http.DetectContentType(data)
	}
	return r
}

// trailers picks them from the header as the handler has left it.
func (h *head) trailers(header http.Header) (fields []http1.Field) {
	for name, values := range header {
		if late, ok := strings.CutPrefix(name, http.TrailerPrefix); ok {
			fields = appendFields(fields, late, values)
		} else if slices.Contains(h.declared, name) {
			fields = appendFields(fields, name, values)
		}
	}
	return sorted(fields)
}

// fieldsOf leaves out Content-Length, and the names that are no tokens, which those
// with http.TrailerPrefix are among.
func fieldsOf(header http.Header) []http1.Field {
	fields := make([]http1.Field, 0, len(header))
	for name, values := range header {
		fields = appendFields(fields, name, values)
	}
	return sorted(fields)
}

func appendFields(fields []http1.Field, name string, values []string) []http1.Field {
	if name == "" || name == "Content-Length" || strings.ContainsFunc(name, endsToken) {
		return fields
	}
	for _, v := range values {
		fields = append(fields, http1.Field{Name: name, Value: v})
	}
	return fields
}

func endsToken(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

func sorted(fields []http1.Field) []http1.Field {
	slices.SortStableFunc(fields, func(a, b http1.Field) int { return cmp.Compare(a.Name, b.Name) })
	return fields
}
