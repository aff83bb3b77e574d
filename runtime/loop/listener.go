package loop

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/secure"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// ListenerConfig is an entry of a spec's listeners, for generated code.
type ListenerConfig struct {
	Name    string
	Address string
	UDP     bool
	OneWay  bool   // its last handler has a Serve or a route with no reply
	Boss    *Group // nil if the workers accept
	Workers *Group

	Backlog                 int
	ReuseAddress, ReusePort bool
	MaxConnections          int
	ChildOptions            ConnOptions
	Proxy                   *ProxyProtocol
	TLS                     secure.Provider

	// The acceptor's methods. Their calls never overlap.
	OnListen func(local net.Addr) error
	OnAccept func(remote net.Addr) error
	OnClose  func(cause error)

	// NewPipeline builds a connection's handlers, on its loop.
	NewPipeline func(Loop) (*Socket, error)
}

// A listener has one socket, or with reuse_port one for each worker.
type listener struct {
	site
	config           ListenerConfig
	network, address string
	inherited        []int        // the descriptors that it serves, if it binds none
	arrivals         atomic.Int32 // connections that owe their PROXY header
	bound            net.Addr
	hooks            sync.Mutex // held while the acceptor runs
	opened           bool       // OnListen has succeeded, so OnClose is owed
}

// AddListener adds a listener, which Start binds. It is for generated code.
func (s *Server) AddListener(config ListenerConfig) error {
	ln := &listener{config: config}
	err := ln.locate()
	if err == nil && config.Proxy != nil {
		ln.config.Proxy, err = config.Proxy.resolved()
	}
	if err != nil {
		return fmt.Errorf("listener %s: %w", config.Name, err)
	}
	ln.config.ReusePort = config.ReusePort && ln.network != "unix"
	ln.secure, ln.connectionless, ln.oneWay = config.TLS, config.UDP, config.OneWay
	s.addSite(&ln.site, slog.String("listener", config.Name), config.ChildOptions, drainAccepted)
	s.listeners = append(s.listeners, ln)
	return nil
}

// A binding is a bound socket that its loop has not taken yet.
type binding struct {
	sys.Endpoint
	listener *listener
	loop     *reactor
	options  *sys.Options
}

// bind opens the sockets, and returns those that it has even if it fails. The
// listener is the server's nth, which spreads the listeners over the loops.
func (ln *listener) bind(kernel sys.Kernel, n int) (bindings []binding, err error) {
	c := &ln.config
	loops := c.Workers.loops
	if c.Boss != nil {
		loops = c.Boss.loops
	}
	if ln.inherited != nil {
		bindings, err = ln.inherit(kernel, loops, n)
	} else {
		bindings, err = ln.listen(kernel, loops, n)
	}
	if err != nil {
		return bindings, err
	}
	if c.OnListen != nil {
		if err := ln.hook(func() error { return c.OnListen(ln.bound) }); err != nil {
			return bindings, fmt.Errorf("listener %s on %s: OnListen: %w", c.Name, ln.bound, err)
		}
	}
	ln.opened = true
	return bindings, nil
}

func (ln *listener) listen(kernel sys.Kernel, loops []*reactor, n int) (bindings []binding, err error) {
	c := &ln.config
	if !c.ReusePort {
		loops = loops[n%len(loops):][:1]
	}
	options := sys.ListenOptions{Backlog: c.Backlog, ReuseAddress: c.ReuseAddress, ReusePort: c.ReusePort}
	address, each := ln.address, c.ChildOptions.forNetwork(ln.network)
	for _, l := range loops {
		e, err := kernel.Listen(ln.network, address, options, each)
		if err != nil {
			return bindings, fmt.Errorf("listener %s on %s: %w", c.Name, c.Address, err)
		}
		bindings = append(bindings, binding{e, ln, l, each})
		ln.bound, address = e.Local, e.Local.String() // the others share a port that the system chose
	}
	return bindings, nil
}

// serve runs on the binding's loop, which then owns the socket come what may.
func (b binding) serve() (err error) {
	ln := b.listener
	if !ln.config.UDP {
		err = newAcceptor(b)
	} else if s, failed := ln.newSocket(b.loop); failed != nil {
		b.close(b.loop.kernel)
		err = failed
	} else {
		ln.open.Add(1)
		b.loop.connections.Add(1)
		s.local = b.Local
		s.useDatagrams(false)
		s.rare.datagrams.inherited = ln.inherited != nil
		if s.open(b.FD); s.is(ended) { // the poller refused it
			err = s.rare.cause
		}
	}
	if err != nil {
		return fmt.Errorf("listener %s on %s: %w", ln.config.Name, ln.bound, err)
	}
	return nil
}

func (b binding) close(kernel sys.Kernel) {
	if b.Unlink != nil {
		b.Unlink()
	}
	kernel.Close(b.FD, nil)
}

func (ln *listener) newSocket(l *reactor) (s *Socket, err error) {
	if ln.secure != nil {
		s = new(Socket).Bind(lobby{ln})
	} else if s, err = ln.build(l); err != nil {
		return nil, err
	}
	s.join(l, &ln.site)
	return s, nil
}

// build runs the constructors of a connection's handlers.
func (ln *listener) build(l *reactor) (s *Socket, err error) {
	defer catch(&err)
	l.enter(&ln.site)
	return ln.config.NewPipeline(Loop{l})
}

var errTooMany = errors.New("max_connections is reached")

// admit counts a connection in, unless the limit or the acceptor refuses it.
func (ln *listener) admit(remote func() net.Addr) (err error) {
	c := &ln.config
	if c.MaxConnections > 0 || c.OnAccept != nil {
		ln.hooks.Lock()
		defer ln.hooks.Unlock()
	}
	if c.MaxConnections > 0 && int(ln.open.Load()) >= c.MaxConnections {
		return errTooMany
	}
	if c.OnAccept != nil {
		if err := try(func() error { return c.OnAccept(remote()) }); err != nil {
			return err
		}
	}
	ln.open.Add(1)
	return nil
}

// closed tells the acceptor that nothing more will be accepted.
func (ln *listener) closed(cause error) error {
	if !ln.opened || ln.config.OnClose == nil {
		return nil
	}
	return ln.hook(func() error { ln.config.OnClose(cause); return nil })
}

// hookFrame tells Shutdown that the start or the stop is waiting for its caller.
const hookFrame = "/runtime/loop.(*listener).hook"

// hook runs one of the acceptor's methods that are called off the loops.
func (ln *listener) hook(f func() error) error {
	ln.hooks.Lock()
	defer ln.hooks.Unlock()
	return try(f)
}
