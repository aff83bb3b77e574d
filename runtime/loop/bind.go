package loop

import "net"

// A Binder binds one listener's pipeline to more addresses while the server runs. A
// constructor's parameter of this type is for the listener that it is named after.
//
// A bound address has the listener's options, TLS, PROXY header, acceptor and metrics,
// counts towards its max_connections, and drains in a shutdown. A TCP listener can bind
// a Unix socket too. A state's Run can bind at once. An address that is taken is
// EADDRINUSE, even with reuse_port if this listener has it.
//
// If the listener's acceptor has an OnListen, Bind calls it and returns its error. That
// call waits for any OnAccept that is running, so hold no lock that the acceptor takes,
// and do not bind from the acceptor's own methods, where it fails. The acceptor's
// OnClose comes once, at the stop, if the listener has ever had an address.
type Binder interface {
	// Bind listens on addr, which is written as in a spec. Clients can connect as soon
	// as it returns. Any goroutine may call it, and it waits for no loop.
	//
	// It fails with [ErrClosed] unless the server is running, and with [ErrFull] at
	// 65,536 addresses. On a loop, a host that would need a lookup is [ErrOnLoop].
	Bind(addr string) (Binding, error)
}

// A Binding is an address that a [Binder] has bound. Any goroutine may use it.
//
// Close serves the connections that were in the backlog, and removes a Unix socket's
// file.
//
// A UDP address has a pipeline of its own. If one of its constructors fails, that is
// logged and the address is closed. After Close the pipeline drains as in a shutdown,
// within shutdown.timeout, and until then only this listener can bind the same port.
type Binding interface {
	// Addr returns the address, with the port that the system chose for port 0.
	Addr() net.Addr
	// Close frees the address for another Bind, and waits for no loop. Clients that
	// have connected are served. It is harmless twice, or after the server's stop.
	Close()
}
