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
//
// A dial from a constructor of loop state begins when the server starts. One from
// the OnClose of a failed dial waits 100 ms once three have failed in a row.
func (d Dialer[H, Out]) Dial(l Loop, addr string, h H) Conn[Out] {
	if !d.client.server.serves(l) {
		panic(fmt.Sprintf("loop: Dial on %s, which is not one of the server's worker loops", l.Name()))
	}
	l.r.refuseStranger()
	c, err := d.build(l, h)
	c.s.join(l.r, &d.client.site)
	l.r.countOpened(&d.client.site)
	c.s.flags |= uncounted
	c.s.extra().dialed = &target{failures: l.r.failedDials}
	if err != nil {
		c.s.report("constructor failed", err)
		c.s.pipeline = abandoned{c.s.pipeline}
	} else {
		err = c.s.aim(addr, d.client)
	}
	c.s.beginDial(d.client.timeout, err)
	return c
}

// Construct calls a client's constructors, and returns a panic as an error. It
// is for generated code.
func Construct(f func() error) error { return try(f) }

// abandoned is a pipeline that was not built to the end.
type abandoned struct{ Pipeline }

func (a abandoned) Event(_ Event, cause error) error { return a.Pipeline.Event(EventAbandon, cause) }

// aim gives the socket its address.
func (s *Socket) aim(addr string, c *client) (err error) {
	to := s.rare.dialed
	to.network, to.address, err = splitAddress(addr, "tcp")
	switch udp := isUDP(to.network); {
	case err != nil:
	case udp && c.secure != nil:
		err = fmt.Errorf("address %q: TLS needs a stream", addr)
	case udp:
		s.useDatagrams(true)
	case c.unframed != "":
		err = fmt.Errorf("address %q: %s takes whole frames, but a stream arrives in pieces; begin the client's handlers with a codec", addr, c.unframed)
		s.report("dial failed", err)
	}
	return err
}

// A handler that dials again whenever a dial fails would keep its loop spinning.
const (
	quickDials = 3
	dialPause  = 100 * time.Millisecond
)

// beginDial dials, or with an error fails, as soon as it may.
func (s *Socket) beginDial(timeout time.Duration, err error) {
	s.holds |= holdConnect
	s.flags |= blocked
	begin := func() {
		switch {
		case s.is(ended):
		case err != nil:
			s.abort(err)
		case s.loop.phase >= drainDialed || s.loop.poller == nil:
			s.abort(ErrShutdown)
		default:
			s.dial(timeout)
		}
	}
	switch l := s.loop; {
	case l.kernel == nil: // the server has yet to start
		l.tell(begin)
	case s.rare.dialed.failures >= quickDials:
		s.rare.dialed.pause.fire = begin
		l.timers.arm(&s.rare.dialed.pause, l.now+dialPause)
	default:
		begin()
	}
}

func (s *Socket) dial(timeout time.Duration) {
	l, to := s.loop, s.rare.dialed
	s.flags &^= uncounted
	s.site.open.Add(1)
	l.connections.Add(1)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	s.rare.cancelConnect = cancel
	go func() {
		defer cancel()
		e, err := l.kernel.Dial(ctx, to.network, to.address, s.options().forNetwork(to.network))
		if !l.tell(func() { s.connected(e, err) }) && err == nil {
			l.kernel.Reset(e.FD)
		}
	}()
}

// A target is where a connection was dialed to.
type target struct {
	network, address string
	remote           net.Addr // nil until it has connected
	failures         int      // of the dials before it, each made in the last one's OnClose
	pause            timer
}

// failedDials returns how many dials in a row have failed, up to this socket's.
func (s *Socket) failedDials() int {
	if !s.site.dials() || s.local != nil && (!s.is(secured) || s.is(established)) {
		return 0
	}
	return s.rare.dialed.failures + 1
}

// stopConnecting ends the dial or the handshake, if there is one.
func (s *Socket) stopConnecting() {
	r := s.rare
	if t := r.tunnel; t != nil && t.deadline != nil {
		s.loop.timers.disarm(t.deadline)
		t.deadline = nil
	}
	if r.dialed != nil {
		s.loop.timers.disarm(&r.dialed.pause)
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
