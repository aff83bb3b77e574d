package memnet

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
	"github.com/loopgen/loopgen/runtime/internal/sys/dialer"
	"github.com/loopgen/loopgen/runtime/internal/sys/peek"
)

var (
	_ sys.Kernel    = (*Network)(nil)
	_ dgram.Kernel  = (*Network)(nil)
	_ dialer.Kernel = (*Network)(nil)
	_ peek.Kernel   = (*Network)(nil)
)

// Listen implements [sys.Kernel].
func (n *Network) Listen(network, address string, l sys.ListenOptions, _ *sys.Options) (sys.Endpoint, error) {
	defer n.change()()
	local, err := n.resolve(network, address)
	if err == nil && !l.ReusePort && len(n.listenersAt(local)) > 0 {
		err = os.NewSyscallError("bind", syscall.EADDRINUSE)
	}
	if err != nil {
		return sys.Endpoint{}, &net.OpError{Op: "listen", Net: network, Addr: local, Err: err}
	}
	s := &socket{local: local, udp: local.Network() == "udp", senders: map[sys.Route]*socket{}}
	n.listeners[portOf(local)] = append(n.listeners[portOf(local)], s)
	if n.first == nil {
		n.first = local
	}
	return sys.Endpoint{FD: n.install(s), Local: local}, nil
}

// ListenPacket implements [dgram.Kernel].
func (n *Network) ListenPacket(network, address string, l sys.ListenOptions, o *sys.Options) (sys.Endpoint, error) {
	return n.Listen(network, address, l, o)
}

// Duplicate implements [dgram.Kernel].
func (n *Network) Duplicate(fd int, local net.Addr, _ *sys.Options) (sys.Endpoint, error) {
	defer n.change()()
	n.files[fd].copies++
	return sys.Endpoint{FD: n.install(n.files[fd]), Local: local}, nil
}

// Vacate closes the socket of fd, and leaves fd open on one that does nothing.
func (n *Network) Vacate(fd int) {
	defer n.change()()
	local := n.files[fd].local
	n.release(fd, (*socket).close)
	n.files[fd] = &socket{local: local}
}

// Accept implements [sys.Kernel].
func (n *Network) Accept(fd int, _ *sys.Options) (int, netip.AddrPort, syscall.Errno) {
	defer n.change()()
	l := n.files[fd]
	if len(l.backlog) == 0 {
		return -1, netip.AddrPort{}, syscall.EAGAIN
	}
	s := l.backlog[0]
	l.backlog = l.backlog[1:]
	return n.install(s), ipOf(s.peer.local), 0
}

// LocalAddr implements [sys.Kernel].
func (n *Network) LocalAddr(fd int) netip.AddrPort {
	defer n.change()()
	return ipOf(n.files[fd].local)
}

// Read implements [sys.Kernel].
func (n *Network) Read(fd int, b []byte) (int, syscall.Errno) {
	defer n.change()()
	return n.files[fd].read(b)
}

// Peek implements [peek.Kernel].
func (n *Network) Peek(fd int, b []byte) (int, syscall.Errno) {
	defer n.change()()
	if s := n.files[fd]; s.stream.Len() > 0 {
		return copy(b, s.stream.Bytes()), 0
	}
	return n.files[fd].read(b)
}

// Write implements [sys.Kernel].
func (n *Network) Write(fd int, b []byte) (int, syscall.Errno) {
	defer n.change()()
	return n.files[fd].write(b)
}

// Writev implements [sys.Kernel].
func (n *Network) Writev(fd int, parts [][]byte) (int, syscall.Errno) {
	defer n.change()()
	return n.files[fd].write(parts...)
}

const batchSize = 32

// Receive implements [dgram.Kernel].
func (n *Network) Receive(fd int, into *dgram.Batch) syscall.Errno {
	defer n.change()()
	into.Datagrams = into.Datagrams[:0]
	s := n.files[fd]
	if s.err != 0 {
		return s.takeError()
	}
	for len(s.datagrams) > 0 && len(into.Datagrams) < batchSize {
		into.Datagrams = append(into.Datagrams, s.receive())
	}
	if len(into.Datagrams) == 0 {
		return syscall.EAGAIN
	}
	return 0
}

// Dropped implements [dgram.Kernel], as a system that keeps no count.
func (*Network) Dropped(int) (total uint32, known bool) { return 0, false }

// Send implements [dgram.Kernel].
func (n *Network) Send(fd int, b []byte, to sys.Route) syscall.Errno {
	defer n.change()()
	s := n.files[fd]
	switch {
	case s.peer == nil:
		return s.send(b, s.senders[to])
	case s.err != 0:
		return s.takeError()
	case s.peer.closed:
		s.err = syscall.ECONNREFUSED
	}
	return s.send(b, s.peer)
}

// Unread implements [sys.Kernel].
func (n *Network) Unread(fd int) int {
	defer n.change()()
	return n.files[fd].stream.Len()
}

// Unsent implements [sys.Kernel].
func (*Network) Unsent(int) int { return 0 }

// Err implements [sys.Kernel].
func (n *Network) Err(fd int) syscall.Errno {
	defer n.change()()
	return n.files[fd].takeError()
}

// CloseWrite implements [sys.Kernel].
func (n *Network) CloseWrite(fd int) syscall.Errno {
	defer n.change()()
	n.files[fd].finSent = true
	return 0
}

// Close implements [sys.Kernel].
func (n *Network) Close(fd int, linger *time.Duration) {
	if linger != nil && *linger == 0 {
		n.Reset(fd)
		return
	}
	defer n.change()()
	n.release(fd, (*socket).close)
}

// Reset implements [sys.Kernel].
func (n *Network) Reset(fd int) {
	defer n.change()()
	n.release(fd, (*socket).reset)
}

// release frees a descriptor, and with the last of a socket's ends that socket.
func (n *Network) release(fd int, end func(*socket)) {
	s := n.files[fd]
	delete(n.files, fd)
	if s.copies > 0 {
		s.copies--
		return
	}
	end(s)
	if s.peer != nil {
		return
	}
	p := portOf(s.local)
	n.listeners[p] = slices.DeleteFunc(n.listeners[p], func(l *socket) bool { return l == s })
	if len(n.listeners[p]) == 0 {
		delete(n.listeners, p)
	}
}
