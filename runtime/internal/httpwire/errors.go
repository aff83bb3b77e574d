package httpwire

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// What is wrong with a request. The connection cannot go on after one of these.
var (
	errControl     = &httpmsg.Error{Status: 400, Message: "a control character in the header"}
	errRequestLine = &httpmsg.Error{Status: 400, Message: "malformed request line"}
	ErrTarget      = &httpmsg.Error{Status: 400, Message: "malformed request target"}
	errField       = &httpmsg.Error{Status: 400, Message: "malformed header field"}
	ErrHost        = &httpmsg.Error{Status: 400, Message: "a request needs one valid Host"}
	errLength      = &httpmsg.Error{Status: 400, Message: "invalid Content-Length"}
	errFraming     = &httpmsg.Error{Status: 400, Message: "the end of the body is ambiguous"}
	errChunk       = &httpmsg.Error{Status: 400, Message: "malformed chunked body"}
	ErrLongTarget  = &httpmsg.Error{Status: 414}
	ErrExpect      = &httpmsg.Error{Status: 417}
	errCoding      = &httpmsg.Error{Status: 501, Message: "the only transfer coding is chunked"}
	errVersion     = &httpmsg.Error{Status: 505}
)

// ErrLargeHeader is for a head, or trailers, over the limit.
var ErrLargeHeader = &httpmsg.Error{Status: 431}

// What is wrong with a response. Nothing has changed after one of these.
var (
	ErrBegun    = errors.New("http1: the response has begun, so only a More or a Last can follow")
	ErrNotBegun = errors.New("http1: a More or a Last needs a First before it")
	ErrMismatch = errors.New("http1: the body does not have the length that Content-Length gives")
)
