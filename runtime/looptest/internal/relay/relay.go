// Package relay is a server for looptest's own tests, with each kind of socket
// and with settings that a real machine might refuse.
package relay

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

type conn = loop.Conn[[]byte]

// Echo answers each line with itself, and a few with something else.
type Echo struct{ kept []byte }

// OnMessage keeps borrowed memory on purpose.
func (e *Echo) OnMessage(c conn, line []byte) error {
	switch string(line) {
	case "who":
		line = fmt.Appendf(nil, "%s to %s", c.RemoteAddr(), c.LocalAddr())
	case "keep":
		e.kept = line
	case "kept":
		line = e.kept
	case "abort":
		c.Abort(nil)
		return nil
	}
	return c.Write(line)
}

// Front dials the address in its first line, and relays the others.
type Front struct {
	dialer loop.Dialer[Back, []byte]
	back   conn
}

// NewFront returns a Front that has not dialed.
func NewFront(dialer loop.Dialer[Back, []byte]) Front { return Front{dialer: dialer} }

// OnMessage dials or relays.
func (f *Front) OnMessage(c conn, line []byte) error {
	if f.back != (conn{}) {
		return f.back.Write(line)
	}
	f.back = f.dialer.Dial(c.Loop(), string(line), Back{c})
	return nil
}

// OnShutdown never closes, so a shutdown has to time out.
func (*Front) OnShutdown(c conn) error { return c.Write([]byte("staying")) }

// OnClose closes the upstream.
func (f *Front) OnClose(conn, error) { f.back.Close(nil) }

// Back is the connection to an upstream.
type Back struct{ front conn }

// OnMessage relays.
func (b Back) OnMessage(_ conn, line []byte) error { return b.front.Write(line) }

// OnClose tells the client why.
func (b Back) OnClose(_ conn, cause error) {
	_ = b.front.Write(fmt.Append(nil, cause)) // it may have gone first
	b.front.Close(nil)
}
