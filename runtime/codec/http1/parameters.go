package http1

import (
	"iter"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// Query returns the first value of a parameter, decoded, or nil if there is none.
// As in a browser, a semicolon is text, and so is a % that begins no escape.
func (r Request) Query(name string) []byte {
	for value := range httpmsg.Pairs(r.RawQuery(), name) {
		return httpmsg.Present(value)
	}
	return nil
}

// QueryValues iterates over all the values of a parameter, decoded.
func (r Request) QueryValues(name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for value := range httpmsg.Pairs(r.RawQuery(), name) {
			if !yield(httpmsg.Present(value)) {
				return
			}
		}
	}
}

// HeaderValues iterates over the values of all the fields of that name, one for each line.
func (r Request) HeaderValues(name string) iter.Seq[[]byte] { return r.data().HeaderValues(name) }

// Cookie returns the value of the first cookie of that name, or nil if there is none.
func (r Request) Cookie(name string) []byte {
	for key, value := range r.Cookies() {
		if string(key) == name {
			return value
		}
	}
	return nil
}

// Cookies iterates over the names and values of the cookies. A value is as it was sent,
// but for the quotes around it.
func (r Request) Cookies() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for field := range r.HeaderValues("Cookie") {
			for name, value, rest := httpmsg.CutCookie(field); name != nil; name, value, rest = httpmsg.CutCookie(rest) {
				if !yield(name, value) {
					return
				}
			}
		}
	}
}
