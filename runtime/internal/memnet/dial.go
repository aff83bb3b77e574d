package memnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

var errRefused = os.NewSyscallError("connect", syscall.ECONNREFUSED)

// Connect connects a peer to the listener at to. Without to, that is the first
// listener; without from, the peer is on loopback.
func (n *Network) Connect(from string, to net.Addr) (*Conn, error) {
	defer n.change()()
	if to == nil {
		if n.first == nil {
			return nil, errors.New("the server has bound no address")
		}
		to = n.first
	}
	source := n.source(to)
	if from != "" {
		var err error
		if source, err = n.resolve(to.Network(), from); err != nil {
			return nil, err
		}
	}
	listeners := n.listenersAt(to)
	if len(listeners) == 0 { // whichever address a peer asks is one of the machine's
		listeners = n.wildcardsAt(to)
	}
	if len(listeners) == 0 {
		return nil, fmt.Errorf("nothing listens on %s://%s: %w", to.Network(), to, errRefused)
	}
	return &Conn{net: n, s: connect(source, to, listeners)}, nil
}

// connect returns the caller's end.
func connect(from, to net.Addr, listeners []*socket) *socket {
	l := listeners[int(ipOf(from).Port())%len(listeners)]
	near, far := pair(from, concrete(to))
	if !l.udp {
		l.backlog = append(l.backlog, far)
		return near
	}
	if ipOf(l.local).Addr().IsUnspecified() {
		near.asked = ipOf(far.local).Addr().Unmap()
	}
	near.peer, l.senders[near.route()] = l, near
	return near
}

// A dial is a connection that the server has begun.
type dial struct {
	address           string
	far               *socket
	answered, refused bool
}

// Dial implements [dialer.Kernel]. Unless it is to one of the server's own
// listeners, a stream waits for [Network.Answer].
func (n *Network) Dial(ctx context.Context, network, address string, _ *sys.Options) (sys.Endpoint, error) {
	defer context.AfterFunc(ctx, n.Wake)()
	defer n.change()()
	remote, err := n.resolve(network, address)
	var s *socket
	if err == nil {
		s, err = n.dial(ctx, address, remote)
	}
	if err != nil {
		return sys.Endpoint{}, &net.OpError{Op: "dial", Net: network, Addr: remote, Err: err}
	}
	return sys.Endpoint{FD: n.install(s), Local: s.local, Remote: remote}, nil
}

func (n *Network) dial(ctx context.Context, address string, remote net.Addr) (*socket, error) {
	source := n.source(remote)
	if listeners := n.listenersAt(remote); len(listeners) > 0 {
		return connect(source, remote, listeners), nil
	}
	near, far := pair(source, remote)
	d := &dial{address: address, far: far}
	n.dials = append(n.dials, d)
	for !near.udp && !d.answered && !n.unplugged {
		if err := ctx.Err(); err != nil {
			n.dials = slices.DeleteFunc(n.dials, func(other *dial) bool { return other == d })
			return nil, err
		}
		n.sleep(time.Time{})
	}
	if d.refused || n.unplugged {
		return nil, errRefused
	}
	return near, nil
}

// Answer accepts or refuses the oldest dial to address, which has no scheme.
func (n *Network) Answer(address string, accept bool) (*Conn, error) {
	defer n.change()()
	var others []string
	for i, d := range n.dials {
		if d.address == address {
			n.dials = slices.Delete(n.dials, i, i+1)
			d.answered, d.refused, d.far.closed = true, !accept, !accept
			return &Conn{net: n, s: d.far}, nil
		}
		others = append(others, d.address)
	}
	return nil, fmt.Errorf("the server is not dialing %q; its unanswered dials are %q", address, others)
}
