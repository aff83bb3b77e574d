package httpjson

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

// decoded returns the body of r without its Content-Encoding.
func decoded(r http1.Request) ([]byte, error) {
	switch contentCoding(r) {
	case "":
		return r.Body(), nil
	case "gzip", "x-gzip":
		return inflate(r.Body(), exchange.Request(r).MaxBody())
	}
	return nil, &http1.Error{
		Status: 415, Message: "the Content-Encoding must be gzip, or none",
		Header: []http1.Field{{Name: "Accept-Encoding", Value: "gzip"}},
	}
}

// contentCoding joins the codings of all the fields, so that a second cannot be missed.
func contentCoding(r http1.Request) string {
	const field = "Content-Encoding"
	var codings []string
	for name, value := range r.Headers() {
		if len(name) != len(field) || !bytes.EqualFold(name, []byte(field)) {
			continue
		}
		if coding := strings.ToLower(string(value)); coding != "" && coding != "identity" {
			codings = append(codings, coding)
		}
	}
	return strings.Join(codings, ",")
}

func inflate(packed []byte, limit int) ([]byte, error) {
	var body []byte
	in, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(in, int64(limit)+1))
	}
	switch {
	case len(body) > limit:
		return nil, &http1.Error{Status: 413, Message: fmt.Sprintf("the body inflates to more than %d bytes", limit)}
	case err != nil:
		return nil, &http1.Error{Status: 400, Message: "the body is not valid gzip: " + err.Error()}
	}
	return body, nil
}
