package typed

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/kept"
)

// decoded returns the body of r without its Content-Encoding.
func decoded(r http1.Request) ([]byte, error) {
	switch contentCoding(r) {
	case "":
		return r.Body(), nil
	case "gzip", "x-gzip":
		return inflate(exchange.Request(r))
	}
	return nil, &http1.Error{
		Status: 415, Message: "the Content-Encoding must be gzip, or none",
		Header: []http1.Field{{Name: "Accept-Encoding", Value: "gzip"}},
	}
}

// contentCoding joins the codings of all the fields, so that a second cannot be missed.
func contentCoding(r http1.Request) string {
	var codings []string
	for value := range r.HeaderValues("Content-Encoding") {
		if coding := strings.ToLower(string(value)); coding != "" && coding != "identity" {
			codings = append(codings, coding)
		}
	}
	return strings.Join(codings, ",")
}

// inflate has the server's budget agree to each step of the result's growth, since a
// small request can stand for a large one.
func inflate(r exchange.Request) ([]byte, error) {
	limit := r.MaxBody()
	body := make([]byte, 0, kept.Small)
	in, err := gzip.NewReader(bytes.NewReader(r.Body()))
	for reserved := 0; err == nil && len(body) <= limit; {
		if len(body) == cap(body) {
			size := len(body) + min(len(body), limit-len(body)+1)
			if err := r.Reserve(reserved, size); err != nil {
				return nil, err
			}
			body, reserved = append(make([]byte, 0, size), body...), size
		}
		var n int
		n, err = in.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	switch {
	case len(body) > limit:
		return nil, &http1.Error{Status: 413, Message: "the body inflates to more than the limit"}
	case in == nil || !errors.Is(err, io.EOF):
		return nil, &http1.Error{Status: 400, Message: "the body is not valid gzip: " + err.Error()}
	}
	return body, nil
}
