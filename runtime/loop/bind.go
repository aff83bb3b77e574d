package loop

import "net"

// A Binder binds one listener's pipeline to more addresses while the server runs. A
// constructor's parameter of this type is for the listener that it is named after.
type Binder interface {
	// Bind listens on addr, which is written as in a spec. Clients can connect as soon
	// as it returns. Any goroutine may call it, and it waits for no loop.
	//
	// It fails with [ErrClosed] unless the server is running, and with [ErrFull] at
	// 65,536 addresses. On a loop, a host that would need a lookup is [ErrOnLoop].
	Bind(addr string) (Binding, error)
}

// A Binding is an address that a [Binder] has bound. Any goroutine may use it.
type Binding interface {
	// Addr returns the address, with the port that the system chose for port 0.
	Addr() net.Addr
	// Close frees the address for another Bind, and waits for no loop. Clients that
	// have connected are served. It is harmless twice, or after the server's stop.
	Close()
}
