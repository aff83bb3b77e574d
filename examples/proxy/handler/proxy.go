// Package handler is the logic of the proxy. The two connections of a tunnel
// share a loop, so each uses the other directly, with no locks or queues.
package handler

import (
	"log/slog"

	"github.com/loopgen/loopgen/runtime/loop"
)

// Conn carries raw bytes, since neither side has a codec.
type Conn = loop.Conn[[]byte]

// relay is what both ends do: pass whatever happens on to the other.
type relay struct{ other Conn }

// OnMessage forwards a chunk, and stops reading while the other side is full.
// That bounds a tunnel's memory, however slow its reader.
func (r *relay) OnMessage(c Conn, chunk []byte) error {
	err := r.other.Write(chunk)
	if !r.other.Writable() {
		c.Pause()
	}
	return err
}

// OnWritable lets the other side read again, now that this one has room.
func (r *relay) OnWritable(Conn) error {
	r.other.Resume()
	return nil
}

// OnEOF forwards a half-close. A connection closes by itself once both of its
// directions have ended.
func (r *relay) OnEOF(Conn) error { return r.other.CloseWrite() }

// OnClose forwards a failure as a reset, so that a stream that was cut short
// does not pass for a whole one.
func (r *relay) OnClose(_ Conn, cause error) {
	if cause != nil {
		r.other.Abort(cause)
	} else {
		r.other.Close(nil)
	}
}

// Downstream is the end of a tunnel that a client connected to.
type Downstream struct {
	relay
	dialer   loop.Dialer[*Upstream, []byte]
	upstream string
	logger   *slog.Logger
}

// NewDownstream is given the dialer of the spec's client. The other parameters
// come from the generated Config.
func NewDownstream(dialer loop.Dialer[*Upstream, []byte], upstream string, logger *slog.Logger) Downstream {
	return Downstream{dialer: dialer, upstream: upstream, logger: logger}
}

// OnOpen dials. There is no need to wait: writes queue until the connection is
// made, and count towards its watermarks.
func (d *Downstream) OnOpen(c Conn) error {
	d.other = d.dialer.Dial(c.Loop(), d.upstream, &Upstream{relay{c}, d.logger})
	return nil
}

// OnShutdown leaves the tunnel open, since only its ends know when they are
// done. What outlasts the spec's shutdown timeout is reset.
func (*Downstream) OnShutdown(Conn) error { return nil }

// Upstream is the end of a tunnel that the proxy dialed.
type Upstream struct {
	relay
	logger *slog.Logger
}

// OnClose is also where a failed dial ends up.
func (u *Upstream) OnClose(c Conn, cause error) {
	if cause != nil && c.RemoteAddr() == nil {
		u.logger.Warn("upstream not reached", "error", cause)
	}
	u.relay.OnClose(c, cause)
}
