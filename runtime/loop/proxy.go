package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/proxyproto"
)

const (
	// maxArrivals is the most connections of a listener that may owe their header,
	// unless max_connections says.
	maxArrivals = 16384
	// headerPeek covers all but the longest headers, which take a turn for each such piece.
	headerPeek = 1 << 10
)

// ProxyProtocol is a listener's proxy_protocol, for generated code.
type ProxyProtocol struct {
	Trusted  []netip.Prefix
	Override []netip.Prefix // from the Config; unless it is nil, it replaces Trusted
	Unix     bool           // the peers of a Unix socket are trusted
	Timeout  time.Duration
}

// resolved returns p with its Override applied.
func (p ProxyProtocol) resolved() (*ProxyProtocol, error) {
	if p.Override != nil {
		p.Trusted = slices.Clone(p.Override)
	}
	for _, prefix := range p.Trusted {
		if !prefix.IsValid() || prefix.Addr().Is4In6() {
			return nil, fmt.Errorf("trusted proxies: no peer can match %v; want a range such as 10.0.0.0/8", prefix)
		}
	}
	return &p, nil
}

func (p *ProxyProtocol) trusts(peer netip.AddrPort) bool {
	if !peer.IsValid() {
		return p.Unix
	}
	ip := peer.Addr().Unmap().WithZone("")
	return slices.ContainsFunc(p.Trusted, func(prefix netip.Prefix) bool { return prefix.Contains(ip) })
}

var (
	errUntrusted     = errors.New("the peer is not a trusted proxy")
	errManyArrivals  = errors.New("too many connections owe their PROXY header")
	errHeaderTimeout = errors.New("the PROXY header did not come in time")
	errHeaderCut     = errors.New("the peer hung up in the PROXY header")
)

// An arrival is a connection that has yet to give its PROXY header. It stays on
// the loop that accepted it, and only then is admitted, so the acceptor and the
// chooser see the client's address and a Socket needs to know nothing of this.
type arrival struct {
	acceptor *acceptor
	fd       int
	peer     netip.AddrPort
	header   proxyproto.Reader
	waiting  bool // it is a channel of the loop
	token    int32
	deadline timer
}

// greet takes the place of admit on a listener with proxy_protocol.
func (a *acceptor) greet(fd int, peer netip.AddrPort) {
	c := &arrival{acceptor: a, fd: fd, peer: peer}
	if !a.listener.config.Proxy.trusts(peer) {
		c.refuse(errUntrusted)
	} else if !c.read() {
		c.wait()
	}
}

func (c *arrival) wait() {
	ln, l := c.acceptor.listener, c.acceptor.loop
	c.waiting, c.token = true, l.enroll(c)
	c.deadline.fire = func() {
		if !c.read() { // the delay may have been the loop's
			c.refuse(errHeaderTimeout)
		}
	}
	l.timers.arm(&c.deadline, later(l.clock(), ln.config.Proxy.Timeout))
	if int(ln.arrivals.Add(1)) > cmp.Or(ln.config.MaxConnections, maxArrivals) {
		c.refuse(errManyArrivals)
	} else if err := l.poller.Add(c.fd, c.token, poll.Readable); err != nil {
		c.refuse(err)
	} else {
		c.shutdown(l.phase)
	}
}

func (c *arrival) watching() (int, poll.Ready) { return c.fd, poll.Readable }

func (c *arrival) ready(poll.Ready) { c.read() }

// shutdown allows a moment for the header: a proxy that has connected has a
// client, and is about to speak.
func (c *arrival) shutdown(p phase) {
	switch l := c.acceptor.loop; {
	case p > stopAccepting:
		c.refuse(nil)
	case p == stopAccepting:
		moment := min(grace, c.acceptor.listener.server.config.ShutdownTimeout/2)
		l.timers.arm(&c.deadline, min(c.deadline.when, l.clock()+moment))
	}
}

// read reports whether the connection is dealt with. It peeks, and takes no more
// than the header, which leaves the rest to TLS or the codec, on any loop.
func (c *arrival) read() (over bool) {
	kernel, space := c.acceptor.loop.kernel, c.acceptor.loop.buffers.reading()[:headerPeek]
	n, errno := kernel.Peek(c.fd, space)
	switch {
	case wouldBlock(errno):
		return false
	case (errno != 0 || n == 0) && c.header.Begun():
		c.refuse(errHeaderCut)
		return true
	case errno != 0 || n == 0: // as a health check does
		c.refuse(nil)
		return true
	}
	n, done, err := c.header.Read(space[:n])
	if err == nil {
		if took, errno := kernel.Read(c.fd, space[:n]); errno != 0 {
			err = os.NewSyscallError("read", errno)
		} else if took < n {
			err = errHeaderCut
		}
	}
	if err != nil {
		c.refuse(err)
	} else if done {
		c.admit()
	}
	return done || err != nil
}

func (c *arrival) admit() {
	c.unwatch()
	defer c.leave() // a shutdown waits until the connection is counted as open
	if h := &c.header; h.Source.IsValid() {
		c.acceptor.admit(c.fd, net.TCPAddrFromAddrPort(h.Destination), h.Source)
	} else {
		c.acceptor.admit(c.fd, nil, c.peer)
	}
}

// refuse closes the connection. Without an error it is neither logged nor counted.
func (c *arrival) refuse(err error) {
	c.unwatch()
	defer c.leave()
	ln, l := c.acceptor.listener, c.acceptor.loop
	if err != nil {
		l.count(&ln.site, meter.RefusedProxy, 1)
		l.report("PROXY protocol refused a connection", err, ln.label, slog.String("remote", peerAddr(c.peer).String()))
	}
	l.kernel.Close(c.fd, ln.options.Linger)
}

func (c *arrival) unwatch() {
	if l := c.acceptor.loop; c.waiting {
		l.timers.disarm(&c.deadline)
		l.poller.Remove(c.fd)
		l.dismiss(c.token)
	}
}

func (c *arrival) leave() {
	if ln := c.acceptor.listener; c.waiting && ln.arrivals.Add(-1) == 0 {
		ln.server.noteEmptied()
	}
}

// awaitArrivals returns once every connection is admitted or refused.
func (ln *listener) awaitArrivals(ctx context.Context) {
	for ln.arrivals.Load() > 0 && ctx.Err() == nil {
		select {
		case <-ln.server.emptied:
		case <-ctx.Done():
		}
	}
}
