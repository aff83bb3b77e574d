// Package proxy reads the PROXY header of a listener's connections. It is for
// generated code.
//
// A header for UDP or a Unix socket keeps the real addresses. A peer that hangs up
// without a byte, as a TCP health check does, is neither logged nor counted. At a stop,
// a header has one more second, or half of shutdown.timeout if that is less.
package proxy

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
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/proxyproto"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/sys/peek"
)

const (
	// maxArrivals is the most connections of a listener that may owe their header,
	// unless max_connections says.
	maxArrivals = 16384
	// headerPeek covers all but the longest headers, which take a turn for each such piece.
	headerPeek = 1 << 10
)

// Protocol is a listener's proxy_protocol.
type Protocol struct {
	Trusted  []netip.Prefix
	Override []netip.Prefix // from the Config; unless it is nil, it replaces Trusted
	Unix     bool           // the peers of a Unix socket are trusted
	Timeout  time.Duration

	MaxConnections int // the listener's

	arrivals atomic.Int32 // that wait for their header
}

// Attach implements server.Part. It applies the Override, and checks the ranges.
func (p *Protocol) Attach(s *server.Server, ln *server.Listener) error {
	if p.Override != nil {
		p.Trusted = slices.Clone(p.Override)
	}
	for _, prefix := range p.Trusted {
		if !prefix.IsValid() || prefix.Addr().Is4In6() {
			return fmt.Errorf("trusted proxies: no peer can match %v; want a range such as 10.0.0.0/8", prefix)
		}
	}
	ln.Greet = p.greet
	s.On(server.Closed, func(ctx context.Context) { p.awaitArrivals(ctx, ln) })
	return nil
}

// awaitArrivals holds a shutdown until each is refused, or is a connection to drain.
func (p *Protocol) awaitArrivals(ctx context.Context, ln *server.Listener) {
	for p.arrivals.Load() > 0 && ctx.Err() == nil {
		select {
		case <-ln.Emptied:
		case <-ctx.Done():
		}
	}
}

func (p *Protocol) trusts(peer netip.AddrPort) bool {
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
// chooser see the client's address and a stream needs to know nothing of this.
type arrival struct {
	acceptor *server.Acceptor
	protocol *Protocol
	fd       int
	peer     netip.AddrPort
	header   proxyproto.Reader
	waiting  bool // it is a channel of the loop
	token    int32
	deadline executor.Timer
}

// greet takes a connection that has just been accepted.
func (p *Protocol) greet(a *server.Acceptor, fd int, peer netip.AddrPort) {
	c := &arrival{acceptor: a, fd: fd, peer: peer, protocol: p}
	if !p.trusts(peer) {
		c.refuse(errUntrusted)
	} else if !c.read() {
		c.wait()
	}
}

func (c *arrival) wait() {
	l := c.acceptor.Place.Loop
	c.waiting, c.token = true, l.Register(c)
	c.deadline.Fire = func() {
		if !c.read() { // the delay may have been the loop's
			c.refuse(errHeaderTimeout)
		}
	}
	l.Timers.Arm(&c.deadline, executor.Later(l.Clock(), c.protocol.Timeout))
	if int(c.protocol.arrivals.Add(1)) > cmp.Or(c.protocol.MaxConnections, maxArrivals) {
		c.refuse(errManyArrivals)
	} else if err := l.Poller.Add(c.fd, c.token, poll.Readable); err != nil {
		c.refuse(err)
	} else {
		c.Shutdown(c.Tenant().Phase)
	}
}

func (c *arrival) Watching() (int, poll.Ready) { return c.fd, poll.Readable }

func (c *arrival) Tenant() *executor.Tenant { return c.acceptor.Place.Tenant() }

func (c *arrival) Ready(poll.Ready) { c.read() }

// Shutdown allows a moment for the header: a proxy that has connected has a
// client, and is about to speak.
func (c *arrival) Shutdown(p executor.Phase) {
	switch l := c.acceptor.Place.Loop; {
	case p > executor.StopAccepting:
		c.refuse(nil)
	case p == executor.StopAccepting:
		moment := min(server.Grace, c.acceptor.Listener.ShutdownTimeout/2)
		l.Timers.Arm(&c.deadline, min(c.deadline.When, l.Clock()+moment))
	}
}

// read reports whether the connection is dealt with. It peeks, and takes no more
// than the header, which leaves the rest to TLS or the codec, on any loop.
func (c *arrival) read() (over bool) {
	kernel, space := c.acceptor.Place.Loop.Kernel, c.acceptor.Place.Worker.Buffers.Reading()[:headerPeek]
	n, errno := peek.Of(kernel).Peek(c.fd, space)
	switch {
	case conn.WouldBlock(errno):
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
		c.acceptor.Listener.Admit(c.acceptor, c.fd, net.TCPAddrFromAddrPort(h.Destination), h.Source)
	} else {
		c.acceptor.Listener.Admit(c.acceptor, c.fd, c.acceptor.LocalAddr(c.fd), c.peer)
	}
}

// refuse closes the connection. Without an error it is neither logged nor counted.
func (c *arrival) refuse(err error) {
	c.unwatch()
	defer c.leave()
	ln, l := c.acceptor.Listener, c.acceptor.Place.Loop
	if err != nil {
		c.acceptor.Place.Count(conn.RefusedProxy, 1)
		c.Tenant().Report("PROXY protocol refused a connection", err, ln.Label, slog.String("remote", conn.PeerAddr(c.peer).String()))
	}
	l.Kernel.Close(c.fd, ln.Linger)
}

func (c *arrival) unwatch() {
	if l := c.acceptor.Place.Loop; c.waiting {
		l.Timers.Disarm(&c.deadline)
		l.Poller.Remove(c.fd)
		l.Deregister(c.token)
	}
}

func (c *arrival) leave() {
	if ln := c.acceptor.Listener; c.waiting && c.protocol.arrivals.Add(-1) == 0 {
		ln.NoteEmptied()
	}
}
