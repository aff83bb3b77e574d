package jsongen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Error says where and why a text could not be read, in terms of JSON alone.
type Error struct {
	Path   string // of the value, such as items[2].price; empty for the whole text
	Offset int    // in bytes, from 0
	Reason string // such as "must be an integer, not a string"
	Found  string // if the value is of the wrong kind: "string", "number", "bool", "array" or "object"
	Err    error  // what an UnmarshalJSON or an UnmarshalText returned, if that is the cause
}

// Error returns the path, the reason and the offset.
func (e *Error) Error() string {
	if e.Path == "" {
		return e.Detail()
	}
	return e.Path + ": " + e.Detail()
}

// Detail returns the reason and the offset.
func (e *Error) Detail() string { return fmt.Sprintf("%s (at offset %d)", e.Reason, e.Offset) }

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// What a value must be.
const (
	wantBool    = "true or false"
	wantInteger = "an integer"
	wantNumber  = "a number"
	wantString  = "a string"
	wantBase64  = "a string in base64"
	wantTime    = "a time such as 2006-01-02T15:04:05Z"
	wantArray   = "an array"
	wantObject  = "an object"
)

// maxMissing bounds the answer to a long array of empty objects.
const maxMissing = 100

// A report is what has gone wrong. A Reader has none until something has.
type report struct {
	err     error
	missing []string
	locator locator
}

func (r *Reader) reporting() *report {
	if r.report == nil {
		r.report = new(report)
	}
	return r.report
}

func (r *Reader) failed() bool { return r.report != nil && r.report.err != nil }

// Require notes that the value just read lacks a member, at a path in which each "[?]"
// stands for one of the indexes.
func (r *Reader) Require(path string, indexes ...int) {
	p := r.reporting()
	if p.err != nil || len(p.missing) == maxMissing {
		return
	}
	holder := p.locator.path(r.in, r.pos)
	if holder != "" && !strings.HasPrefix(path, "[?]") {
		holder += "."
	}
	for _, i := range indexes {
		path = strings.Replace(path, "[?]", "["+strconv.Itoa(i)+"]", 1)
	}
	p.missing = append(p.missing, holder+path)
}

// Missing returns the paths of the first 100 members that were required and absent.
func (r *Reader) Missing() []string {
	if r.report == nil {
		return nil
	}
	return r.report.missing
}

// failWith gives e its path, and keeps it if it is the first.
func (r *Reader) failWith(e *Error) {
	if p := r.reporting(); p.err == nil {
		e.Path = join(p.locator.path(r.in, e.Offset), e.Path)
		p.err = e
	}
	r.pos = len(r.in)
}

func (r *Reader) fail(offset int, reason string) { r.failWith(&Error{Offset: offset, Reason: reason}) }

func (r *Reader) tooDeep() {
	r.fail(r.pos, fmt.Sprintf("is nested more than %d deep", MaxDepth))
}

// unexpected fails with a syntax error at the next byte.
func (r *Reader) unexpected(want string) {
	if r.failed() {
		return
	}
	switch c, size := utf8.DecodeRune(r.in[r.pos:]); {
	case size == 0:
		r.fail(r.pos, "the text ends too soon")
	case c == utf8.RuneError && size == 1:
		r.fail(r.pos, fmt.Sprintf("the text is not UTF-8: byte %#x", r.in[r.pos]))
	default:
		r.fail(r.pos, fmt.Sprintf("expected %s, found %q", want, c))
	}
}

// nullOr is called at a value that is not of the kind wanted, which only null may be.
func (r *Reader) nullOr(want string) {
	start := r.pos
	if text := r.skip(); text != nil && text[0] != 'n' {
		r.failWith(mismatch(start, want, kindOf(text[0])))
	}
}

func mismatch(offset int, want, found string) *Error {
	name := "a " + found
	switch found {
	case "array", "object":
		name = "an " + found
	case "bool":
		name = "a boolean"
	}
	return &Error{Offset: offset, Reason: "must be " + want + ", not " + name, Found: found}
}

func kindOf(first byte) string {
	switch first {
	case '"':
		return "string"
	case '[':
		return "array"
	case '{':
		return "object"
	case 't', 'f':
		return "bool"
	}
	return "number"
}
