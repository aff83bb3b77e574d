// Package secure is TLS as a stream's layer. It does all the I/O and keeps the time,
// and a [Session], which package looptls supplies, only turns bytes into bytes.
//
// A switch that begins TLS hands the stream to a scope with no handlers. So all the
// output that it has is the old handlers', and leaves first in plain text, and all its
// input goes to the handshake.
package secure

import (
	"context"
	"log/slog"
	"net"
	"time"
)

// MaxRecord bounds the plaintext of a record that a Session may hold a part of.
const MaxRecord = 16 << 10

// A Provider secures the connections of one listener, client or upgrade.
type Provider interface {
	// Start comes first, and its error keeps the server from starting.
	Start(*slog.Logger) error
	// Begin starts a session, or refuses one too many. Handshake must follow. The
	// end of ctx abandons the handshake.
	Begin(ctx context.Context, ends Ends) (Session, error)
	HandshakeTimeout() time.Duration
}

// Ends are the addresses of a connection.
type Ends struct {
	Local, Remote net.Addr
	Dialed        string // as it was given, without a scheme; empty if it was accepted
	MidStream     bool   // plain text came first
}

// A Session is the state of one connection. Its calls never overlap, and none
// but Blocked is made while a step of the handshake is under way.
type Session interface {
	// Handshake takes over in, and returns. It calls report once, from another
	// goroutine, when it has finished, has failed or needs more input.
	Handshake(in []byte, report func(finished bool, err error))
	// Blocked returns how long the step has been in one call of the user's code. It
	// is 0 while the step computes, or waits for a processor.
	Blocked() time.Duration
	// Open decrypts every whole record into dst, which has room for src, for what
	// the handshake left over, and for MaxRecord more. At the end of the stream,
	// which atEOF or the peer may announce, the error is io.EOF.
	Open(dst, src []byte, atEOF bool) (n int, err error)
	// Seal appends what the session has to send, then plain, and then, if that is
	// the last, the notice that says so. From then on the session sends nothing.
	Seal(dst, plain []byte, last bool) ([]byte, error)
	// Pending reports whether the session has something of its own to send.
	Pending() bool
	// MidRecord reports whether it holds a part of a record.
	MidRecord() bool
	// Protocol returns what ALPN has agreed on, or "".
	Protocol() string
}
