// Package wscompress is the seam between codec: websocket and a compression extension, so
// that a server which asks for none links none.
package wscompress

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// ErrTooBig stops a message that expands past its limit.
var ErrTooBig = errors.New("the message expands past the limit")

// An Extension negotiates in a handshake.
type Extension interface {
	// Accept takes a Sec-WebSocket-Extensions, and returns the answer to it, or a nil Session.
	Accept(offers string) (answer string, s Session)
}

// A Session is one connection's use of an extension. It is for that one's loop.
type Session interface {
	// Open comes first.
	Open(s *conn.Scope)
	// Compress returns data in fewer bytes, which last until the next call on the loop, or nil.
	Compress(data []byte) []byte
	// Expand takes the next part of a message, and appends to dst what it can of the result.
	// That may grow to limit. The time it takes is bounded by the size of part.
	Expand(dst, part []byte, last bool, limit int) ([]byte, error)
	// Abandon drops a message of which Expand has not had the last part, if there is one.
	Abandon()
}
