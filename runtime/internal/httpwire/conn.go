// Package httpwire is the wire format of HTTP/1.1 and 1.0 for a server, to RFC 9112.
// Bytes go in and the heads and bodies of requests come out; responses go in and
// bytes come out. The work is linear in the input, however it is split.
//
// It does no I/O, reads no clock, and keeps no input but a body's trailers. When to
// read, how long to wait and when to close are up to package http1.
package httpwire

import "github.com/loopgen/loopgen/runtime/internal/httpmsg"

// A Conn is the state of the format on one connection: how far a head has been
// read, and how far its response has been written. The zero value is ready to use.
type Conn struct {
	remaining    int64 // of a response that is framed by its length; what a bodiless one may yet omit
	lines        lineScanner
	traits       traits // of the last request
	lengthDigits uint8
	framing      framing
}

var (
	version11 = httpmsg.Version{Name: "HTTP/1.1", Major: 1, Minor: 1, Coding: "chunked", MarksEnd: true, Serial: true, CutField: cutField, SeekField: seekField}
	version10 = httpmsg.Version{Name: "HTTP/1.0", Major: 1, Minor: 0, Serial: true, CutField: cutField, SeekField: seekField}
)
