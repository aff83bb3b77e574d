// Package formdata splits a multipart/form-data body (RFC 7578) that is all in memory.
//
// The parts point into the body. mime/multipart would copy them, outside the server's
// budget, and would be linked into every HTTP server.
package formdata

import (
	"bytes"
	"errors"
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// MaxParts is the most that a body may have.
const MaxParts = 1000

// maxHeader is the most that the header of one part may be, in bytes.
const maxHeader = 16 << 10

// Why a body cannot be read.
var (
	ErrTooManyParts = errors.New("the form has more than 1000 parts")
	errNoBoundary   = errors.New("the Content-Type of the form has no boundary")
	errIncomplete   = errors.New("the form does not end with its boundary")
	errHeader       = errors.New("a part of the form has a malformed header, or one of over 16 KiB")
	errEncoded      = errors.New("a part of the form has a Content-Transfer-Encoding")
)

// A Part is a value, or if it has a FileName, a file.
type Part struct{ Name, FileName, ContentType, Data []byte }

// Split returns the parts of body that have a name.
func Split(contentType, body []byte) (parts []Part, err error) {
	boundary := parameter(contentType, "boundary")
	if len(boundary) == 0 {
		return nil, errNoBoundary
	}
	s := splitter{marker: slices.Concat([]byte("\n--"), boundary)}
	_, rest, last, found := s.cut(body) // before it is a preamble
	for count := 0; found && !last; count++ {
		if count == MaxParts {
			return nil, ErrTooManyParts
		}
		var part Part
		rest, err = part.readHeader(rest)
		if err != nil {
			return nil, err
		}
		part.Data, rest, last, found = s.cut(rest)
		if len(part.Name) > 0 {
			parts = append(parts, part)
		}
	}
	if !found {
		return nil, errIncomplete
	}
	return parts, nil
}

// A splitter finds the lines that are a boundary.
type splitter struct {
	marker  []byte // LF, two dashes and the boundary
	newline string // as after the first boundary, since a body written by hand may have bare LFs
}

// cut returns what is before the next boundary and after its line, and whether that ends the form.
func (s *splitter) cut(text []byte) (before, after []byte, last, found bool) {
	if tail, ok := bytes.CutPrefix(text, s.marker[1:]); ok {
		if after, last, found = s.endOfLine(tail); found {
			return text[:0:0], after, last, true
		}
	}
	for from := 0; ; {
		i := bytes.Index(text[from:], s.marker)
		if i < 0 {
			return nil, nil, false, false
		}
		before, from = text[:from+i], from+i+len(s.marker)
		if s.newline == "\r\n" {
			if before, found = bytes.CutSuffix(before, []byte("\r")); !found {
				continue
			}
		}
		if after, last, found = s.endOfLine(text[from:]); found {
			return slices.Clip(before), after, last, true
		}
	}
}

// endOfLine reports whether tail, which follows the text of a boundary, makes that one.
func (s *splitter) endOfLine(tail []byte) (after []byte, last, ok bool) {
	tail, last = bytes.CutPrefix(tail, []byte("--"))
	tail = bytes.TrimLeft(tail, " \t")
	for _, newline := range [...]string{"\r\n", "\n"} {
		if after, ok := bytes.CutPrefix(tail, []byte(newline)); ok {
			if s.newline == "" {
				s.newline = newline
			}
			return after, last, true
		}
	}
	return nil, last, last && len(tail) == 0
}

// readHeader returns what follows the empty line.
func (p *Part) readHeader(text []byte) (rest []byte, err error) {
	for rest = text; ; {
		line, after, whole := bytes.Cut(rest, []byte("\n"))
		line, rest = bytes.TrimSuffix(line, []byte("\r")), after
		line = slices.Clip(line)                                                                             // so that the body is not appended to
		for len(line) > 0 && len(rest) > 0 && httpmsg.IsSpace(rest[0]) && len(text)-len(rest) <= maxHeader { // it is folded
			var more []byte
			more, rest, whole = bytes.Cut(rest, []byte("\n"))
			line = append(line, bytes.TrimSuffix(more, []byte("\r"))...)
		}
		name, value, isField := bytes.Cut(line, []byte(":"))
		switch {
		case !whole:
			return nil, errIncomplete
		case len(text)-len(rest) > maxHeader, len(line) > 0 && !isField:
			return nil, errHeader
		case len(line) == 0:
			return rest, nil
		}
		if err := p.readField(name, httpmsg.Trim(value)); err != nil {
			return nil, err
		}
	}
}

func (p *Part) readField(name, value []byte) error {
	switch {
	case httpmsg.EqualFold(name, "Content-Disposition") && httpmsg.EqualFold(MediaType(value), "form-data"):
		p.Name, p.FileName = parameter(value, "name"), fileName(value)
	case httpmsg.EqualFold(name, "Content-Type"):
		p.ContentType = slices.Clip(value)
	case httpmsg.EqualFold(name, "Content-Transfer-Encoding") && !httpmsg.HasToken("binary,8bit,7bit", string(value)):
		return errEncoded
	}
	return nil
}
