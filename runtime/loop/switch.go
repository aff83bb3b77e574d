package loop

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Switcher moves connections to an upgrade of their listener or client: the one
// whose last handler is an H.
type Switcher[H any] opaque.Box[func(*conn.Scope, H) error]

// Switch gives c a new pipeline, with h as its last handler. Call it on c's loop.
//
// It takes effect after the current callback, and after an Await that is under
// way; what is written until then is sent first. The old handlers then get
// OnClose with [ErrSwitched], and their handles and timers die. The new ones get
// OnOpen and the unread bytes, or only OnClose if the connection closes first.
//
// If the upgrade has tls, a handshake comes between the two, and it has the unread
// bytes. The new handlers get OnOpen once it has succeeded, or only OnClose.
func (w Switcher[H]) Switch(c AnyConn, h H) error {
	return opaque.Open(w)(conn.ScopeOf(c), h)
}
