package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync/atomic"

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
	ChildOptions            conn.Options

	// The parts that a server links only if its spec has them.
	UDP   Datagrams
	Proxy Greeter
	Admit Admitter
	TLS   conn.Security

	// NewPipeline builds a connection's handlers, on its loop.
	NewPipeline func(loop.Loop) (*conn.Scope, error)
}

// Datagrams serves a listener's sockets, in place of accepting from them.
type Datagrams interface {
	Configure(*sys.Options)
	Serve(Binding) error
}

// A Greeter has each connection before it is admitted.
type Greeter interface {
	// Prepare comes first, and its error is the listener's.
	Prepare() error
	// Greet closes fd, or has it admitted, now or later.
	Greet(a *Acceptor, fd int, peer netip.AddrPort)
}

// An Admitter decides which connections a listener takes.
type Admitter interface {
	Listening(local net.Addr) error
	// Admit adds one to the listener's Open if it returns true.
	Admit(a *Acceptor, peer netip.AddrPort) bool
	Closed(cause error) error
}

// A Listener has one socket, or with reuse_port one for each worker.
type Listener struct {
	conn.Site
	Config   ListenerConfig
	Greeting atomic.Int32 // connections that wait with the Greeter, as a shutdown does for them

	log    *slog.Logger
	socket supervisor.Listener // what it binds, or inherits
	bound  net.Addr
}

// AddListener adds a listener, which Start binds.
func (s *Server) AddListener(config ListenerConfig) error {
	ln := &Listener{Config: config, log: s.Log, socket: supervisor.Listener{Name: config.Name, UDP: config.UDP != nil}, Site: conn.Site{
		Options: config.ChildOptions, Label: slog.String("listener", config.Name), Security: config.TLS,
		Shared: config.UDP != nil, OneWay: config.OneWay,
	}}
	ln.NewPipeline = func(l *executor.Loop) (*conn.Scope, error) { return config.NewPipeline(opaque.Wrap[loop.Loop](l)) }
	err := ln.locate()
	if err == nil && config.Proxy != nil {
		err = config.Proxy.Prepare()
	}
	if err != nil {
		return fmt.Errorf("listener %s: %w", config.Name, err)
	}
	ln.Config.ReusePort = config.ReusePort && ln.socket.Network != "unix"
	s.AddSite(&ln.Site)
	s.listeners = append(s.listeners, ln)
	return nil
}

// A Binding is a bound socket, and the loop that is to take it.
type Binding struct {
	sys.Endpoint
	Listener *Listener
	Place    *conn.Place
	Options  *sys.Options
}

// SocketOptions returns those of a socket on a network.
func SocketOptions(o *conn.Options, network string) *sys.Options {
	return &sys.Options{
		TCP: isTCP(network), NoDelay: o.NoDelay, KeepAlive: o.KeepAlive,
		ReceiveBuffer: o.ReceiveBuffer, SendBuffer: o.SendBuffer, Linger: o.Linger,
	}
}

func (ln *Listener) socketOptions(network string) *sys.Options {
	o := SocketOptions(&ln.Options, network)
	if ln.Config.UDP != nil {
		ln.Config.UDP.Configure(o)
	}
	return o
}

// bind opens the sockets, and returns those that it has even if it fails. The
// listener is the server's nth, which spreads the listeners over the loops.
func (ln *Listener) bind(kernel sys.Kernel, n int) (bindings []Binding, err error) {
	c := &ln.Config
	loops := (*executor.Group)(cmp.Or(c.Boss, c.Workers)).Loops()
	if ln.socket.FDs != nil {
		bindings, err = ln.inherit(kernel, loops, n)
	} else {
		bindings, err = ln.listen(kernel, loops, n)
	}
	if err != nil || c.Admit == nil {
		return bindings, err
	}
	if err := c.Admit.Listening(ln.bound); err != nil {
		return bindings, fmt.Errorf("listener %s on %s: OnListen: %w", c.Name, ln.bound, err)
	}
	return bindings, nil
}

func (ln *Listener) listen(kernel sys.Kernel, loops []*executor.Loop, n int) (bindings []Binding, err error) {
	c := &ln.Config
	if !c.ReusePort {
		loops = loops[n%len(loops):][:1]
	}
	options := sys.ListenOptions{Backlog: c.Backlog, ReuseAddress: c.ReuseAddress, ReusePort: c.ReusePort}
	address, each := ln.socket.Address, ln.socketOptions(ln.socket.Network)
	for _, l := range loops {
		e, err := kernel.Listen(ln.socket.Network, address, options, each)
		if err != nil {
			return bindings, fmt.Errorf("listener %s on %s: %w", c.Name, c.Address, err)
		}
		bindings = append(bindings, Binding{e, ln, ln.Places[l], each})
		ln.bound, address = e.Local, e.Local.String() // the others share a port that the system chose
	}
	return bindings, nil
}

// serve runs on the binding's loop, which then owns the socket come what may.
func (b Binding) serve() error {
	ln, serve := b.Listener, newAcceptor
	if ln.Config.UDP != nil {
		serve = ln.Config.UDP.Serve
	}
	if err := serve(b); err != nil {
		return fmt.Errorf("listener %s on %s: %w", ln.Config.Name, ln.bound, err)
	}
	return nil
}

// Close is for a socket that no connection has taken over.
func (b Binding) Close(kernel sys.Kernel) {
	if b.Unlink != nil {
		b.Unlink()
	}
	kernel.Close(b.FD, nil)
}
