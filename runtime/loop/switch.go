package loop

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Switcher moves connections to an upgrade of their listener or client: the one
// whose last handler is an H.
//
// A listener's Switcher can be taken by a handler of the listener or of its upgrades,
// and by connection state. To let the new handler switch again, give it one that its
// maker has taken. Any constructor can take a client's, and the generated Server has a
// method for each: DbSecureSwitcher for upgrade secure of client db. A client with a
// pool has no upgrades.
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
//
// H's constructor is not called. If another fails, Switch returns its error and nothing
// changes. Otherwise no further message is decoded, and the switch also waits for open
// requests, and for a dial to connect. A stage that switches should return [Drop],
// unless the old handlers after it are to see that message.
//
// The connection keeps its loop, options, TLS and backpressure. Its idle times start
// again, and a Pause ends. An EOF or a shutdown that has come goes to the new handlers.
func (w Switcher[H]) Switch(c AnyConn, h H) error {
	return opaque.Open(w)(conn.ScopeOf(c), h)
}
