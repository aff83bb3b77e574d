package loop

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/secure"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A Dialer makes connections with one of the spec's clients: the one whose last
// handler is an H, and writes Out.
type Dialer[H, Out any] struct {
	client *client
	build  func(Loop, H) (Conn[Out], error)
}

type client struct {
	site
	timeout  time.Duration
	unframed string
}

// ClientConfig is an entry of a spec's clients, for generated code.
type ClientConfig struct {
	Name           string
	ConnectTimeout time.Duration
	Options        ConnOptions
	TLS            secure.Provider
	// Unframed names a stage that takes whole frames and has no codec before it.
	// Such a client can dial only UDP.
	Unframed string
}

// NewDialer adds a client to s. Build returns a Conn even when it fails. It is
// for generated code.
func NewDialer[H, Out any](s *Server, config ClientConfig, build func(Loop, H) (Conn[Out], error)) Dialer[H, Out] {
	c := &client{timeout: config.ConnectTimeout, unframed: config.Unframed}
	c.secure = config.TLS
	s.addSite(&c.site, slog.String("client", config.Name), config.Options, drainDialed)
	return Dialer[H, Out]{c, build}
}

// Dial connects to addr, which is host:port or has a scheme as in a spec, with
// h as the last handler. Call it on l, which must be one of the server's worker
// loops, and will serve the connection.
//
// It returns at once, and resolves the name off the loop. Writes queue until
// the connection is made. A failure goes to OnClose, with no OnOpen before it.
func (d Dialer[H, Out]) Dial(l Loop, addr string, h H) Conn[Out] {
	if !d.client.server.serves(l) {
		panic(fmt.Sprintf("loop: Dial on %s, which is not one of the server's worker loops", l.Name()))
	}
	l.r.refuseStranger()
	c, err := d.build(l, h)
	d.client.open.Add(1)
	l.r.connections.Add(1)
	l.r.countOpened(&d.client.site)
	c.s.join(l.r, &d.client.site)
	if err != nil {
		c.s.report("constructor failed", err)
		c.s.pipeline = abandoned{c.s.pipeline}
	} else {
		err = c.s.dial(addr, d.client)
	}
	if err != nil {
		c.s.abort(err)
	}
	return c
}

// Construct calls a client's constructors, and returns a panic as an error. It
// is for generated code.
func Construct(f func() error) error { return try(f) }

// abandoned is a pipeline that was not built to the end.
type abandoned struct{ Pipeline }

func (a abandoned) Event(_ Event, cause error) error { return a.Pipeline.Event(EventAbandon, cause) }

func (s *Socket) dial(addr string, c *client) error {
	l := s.loop
	if l.phase >= drainDialed {
		return ErrShutdown
	}
	network, address, err := splitAddress(addr, "tcp")
	if err != nil {
		return err
	}
	if c.unframed != "" && !isUDP(network) {
		err := fmt.Errorf("address %q: %s takes whole frames, but a stream arrives in pieces; begin the client's handlers with a codec", addr, c.unframed)
		s.report("dial failed", err)
		return err
	}
	if isUDP(network) {
		if s.site.secure != nil {
			return fmt.Errorf("address %q: TLS needs a stream", addr)
		}
		s.useDatagrams(true)
	}
	s.holds |= holdConnect
	s.flags |= blocked
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	s.extra().cancelConnect, s.rare.dialed = cancel, &target{address: address}
	go func() {
		defer cancel()
		e, err := l.kernel.Dial(ctx, network, address, s.options().forNetwork(network))
		if !l.tell(func() { s.connected(e, err) }) && err == nil {
			l.kernel.Reset(e.FD)
		}
	}()
	return nil
}

// A target is where a connection was dialed to.
type target struct {
	address string
	remote  net.Addr // nil until it has connected
}

// stopConnecting ends the dial or the handshake, if there is one.
func (s *Socket) stopConnecting() {
	r := s.rare
	if t := r.tunnel; t != nil && t.deadline != nil {
		s.loop.timers.disarm(t.deadline)
		t.deadline = nil
	}
	if r.cancelConnect != nil {
		r.cancelConnect()
		r.cancelConnect = nil
	}
}

func (s *Socket) connected(e sys.Endpoint, err error) {
	s.stopConnecting()
	switch {
	case err != nil:
		s.abort(err)
	case s.is(ended):
		s.loop.kernel.Reset(e.FD)
	default:
		s.local, s.rare.dialed.remote = e.Local, e.Remote
		s.flags &^= blocked
		s.release(holdConnect)
		s.open(e.FD)
	}
}
