package conn

import "log/slog"

// Security gives the streams of one site or upgrade their TLS.
type Security interface {
	// Start comes first, and its error keeps the server from starting.
	Start(*slog.Logger) error
	// Placeholder is the scope of an accepted stream until its handshake has succeeded.
	Placeholder() *Scope
	// Secure sets the stream's Layer and begins its handshake, in place of opening its scope.
	Secure(*Stream)
	// Before returns the scope to switch to, for a handshake that is to come before next.
	Before(next *Scope) *Scope
}

// A Layer stands between a stream's buffers, which hold plain text, and its descriptor.
// So holds, watermarks and closes need no second version.
type Layer interface {
	// Read reads once, and gives the stream what that yields.
	Read()
	// Flush takes from the stream's output, and sends, until the kernel is full.
	Flush()
	// Unsent is what it has taken and not sent, which Discard drops.
	Unsent() int
	// Carries reports whether any of that is the stream's output, and not only the layer's own.
	Carries() bool
	Discard()
	Memory() int
	// MidRecord reports whether it holds input that is not yet whole.
	MidRecord() bool
	State() LayerState
	// Fail ends a handshake that is waiting for the peer, and closes the scope.
	Fail(cause error)
	Close()
}

// A LayerState is how far a Layer has got.
type LayerState uint8

// The states.
const (
	LayerSilent      LayerState = iota // the peer has sent nothing
	LayerWaiting                       // for more of the handshake
	LayerBusy                          // the handshake is at work on its own goroutine
	LayerFailed                        // it has ended without success
	LayerEstablished                   // and the peer has yet to be told that the output is whole
	LayerFinished
)

// Layer is nil without TLS.
func (t *Transport) Layer() Layer {
	if t.extras == nil {
		return nil
	}
	return t.extras.layer
}

// SetLayer is for a Security.
func (s *Stream) SetLayer(l Layer) { s.extra().layer = l }

func (s *Stream) layerIs(state LayerState) bool {
	return s.Layer() != nil && s.Layer().State() == state
}
