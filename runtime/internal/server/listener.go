package server

import (
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/netip"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/internal/supervisor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/loop"
)

// ListenerConfig is an entry of a spec's listeners.
type ListenerConfig struct {
	Name    string
	Address string
	OneWay  bool        // its last handler has a Serve or a route with no reply
	Boss    *loop.Group // nil if the workers accept
	Workers *loop.Group

	Backlog                 int
	ReuseAddress, ReusePort bool
	Mode                    fs.FileMode
	ChildOptions            conn.Options

	// The parts that a server links only if its spec has them.
	UDP, Proxy, Admit Part
	TLS               conn.Security

	// NewPipeline builds a connection's handlers, on its loop.
	NewPipeline func(loop.Loop) (*conn.Scope, error)
}

// A Part changes how a listener works, by replacing its functions and joining the
// server's steps.
type Part interface {
	Attach(*Server, *Listener) error
}

// A Listener has, for each address, one socket, or with reuse_port one for each worker.
type Listener struct {
	conn.Site
	Config ListenerConfig

	// These open a socket, follow the opening of the last, and run on each one's loop.
	Listen  func(k sys.Kernel, network, address string, l sys.ListenOptions, o *sys.Options) (sys.Endpoint, error)
	Inherit func(fd int, local net.Addr, o *sys.Options) (sys.Endpoint, error)
	Bound   func(local net.Addr) error // may be nil
	Serve   func(Binding) error
	// Greet has each connection first. It closes fd, or calls Admit, now or later.
	Greet func(a *Acceptor, fd int, peer netip.AddrPort)
	// Admit closes fd, or adds one to Open and calls HandOver.
	Admit func(a *Acceptor, fd int, local net.Addr, peer netip.AddrPort)

	log    *slog.Logger
	redact func(string, error) (string, error)
	socket supervisor.Listener // what it binds, or inherits
	bound  net.Addr
}

// AddListener adds a listener, which Start binds.
func (s *Server) AddListener(config ListenerConfig) error {
	ln := &Listener{Config: config, log: s.Log, redact: s.Config.Redact, socket: supervisor.Listener{Name: config.Name, UDP: config.UDP != nil}, Site: conn.Site{
		Options: config.ChildOptions, Label: slog.String("listener", config.Name), Security: config.TLS,
		Shared: config.UDP != nil, OneWay: config.OneWay,
	}}
	ln.NewPipeline = func(l *executor.Loop) (*conn.Scope, error) { return config.NewPipeline(opaque.Wrap[loop.Loop](l)) }
	ln.Listen, ln.Inherit, ln.Admit = sys.Kernel.Listen, sys.Inherit, admitAll
	ln.Serve = func(b Binding) error { return new(Acceptor).Open(b) }
	ln.Greet = func(a *Acceptor, fd int, peer netip.AddrPort) { ln.Admit(a, fd, a.LocalAddr(fd), peer) }
	err := ln.locate()
	for _, part := range []Part{config.UDP, config.Proxy, config.Admit} {
		if err == nil && part != nil {
			err = part.Attach(s, ln)
		}
	}
	if err != nil {
		return fmt.Errorf("listener %s: %w", config.Name, err)
	}
	s.AddSite(&ln.Site)
	s.listeners = append(s.listeners, ln)
	return nil
}

// Listener returns the ith that was added, and the address that the start gave it, if any.
func (s *Server) Listener(i int) (*Listener, net.Addr) { return s.listeners[i], s.listeners[i].bound }

// A Binding is a bound socket, and the loop that is to take it.
type Binding struct {
	sys.Endpoint
	Listener *Listener
	Place    *conn.Place
	Options  *sys.Options
	Kernel   sys.Kernel // accepts from the socket, and closes it
	PerLoop  bool       // each worker has a socket on this address
}

// SocketOptions returns those of a socket on a network.
func SocketOptions(o *conn.Options, network string) *sys.Options {
	return &sys.Options{
		TCP: isTCP(network), NoDelay: o.NoDelay, KeepAlive: o.KeepAlive,
		ReceiveBuffer: o.ReceiveBuffer, SendBuffer: o.SendBuffer, Linger: o.Linger,
	}
}

// bind opens the sockets, and returns those that it has even if it fails. The
// listener is the server's nth, which spreads the listeners over the loops.
func (ln *Listener) bind(kernel sys.Kernel, n int) (bindings []Binding, err error) {
	switch {
	case ln.socket.FDs != nil:
		bindings, err = ln.inherit(kernel, n)
	case ln.socket.None():
		return nil, nil
	default:
		bindings, err = ln.OpenSockets(kernel, ln.socket.Network, ln.socket.Address, n)
		if err != nil {
			address := ln.Config.Address
			if ln.redact != nil {
				address, err = ln.redact(address, err)
			}
			err = fmt.Errorf("listener %s on %s: %w", ln.Config.Name, address, err)
		}
	}
	if err != nil {
		return bindings, err
	}
	ln.bound = bindings[0].Local
	ln.Addresses.Store(int32(max(len(ln.socket.FDs), 1)))
	if ln.Bound != nil {
		err = ln.Bound(ln.bound)
	}
	return bindings, err
}

// loops returns those that take the listener's sockets.
func (ln *Listener) loops() []*executor.Loop {
	return (*executor.Group)(cmp.Or(ln.Config.Boss, ln.Config.Workers)).Loops()
}

// OpenSockets opens those of one address, from any goroutine, and returns those that it
// has even if it fails. A lone socket is for the nth loop.
func (ln *Listener) OpenSockets(kernel sys.Kernel, network, address string, n int) (bindings []Binding, err error) {
	c, loops := &ln.Config, ln.loops()
	perLoop := c.ReusePort && network != "unix"
	if !perLoop {
		loops = loops[n%len(loops):][:1]
	}
	options := sys.ListenOptions{Backlog: c.Backlog, ReuseAddress: c.ReuseAddress, ReusePort: perLoop, Mode: c.Mode}
	each := SocketOptions(&ln.Options, network)
	for _, l := range loops {
		e, err := ln.Listen(kernel, network, address, options, each)
		if err != nil {
			return bindings, err
		}
		bindings = append(bindings, Binding{e, ln, ln.Places[l], each, kernel, perLoop})
		address = e.Local.String() // the others share a port that the system chose
	}
	return bindings, nil
}

// serve runs on the binding's loop, which then owns the socket come what may.
func (b Binding) serve() error {
	ln := b.Listener
	if err := ln.Serve(b); err != nil {
		return fmt.Errorf("listener %s on %s: %w", ln.Config.Name, ln.bound, err)
	}
	return nil
}

// Close is for a socket that no connection has taken over.
func (b Binding) Close() {
	if b.Unlink != nil {
		b.Unlink()
	}
	b.Kernel.Close(b.FD, nil)
}
