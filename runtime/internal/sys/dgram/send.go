package dgram

import (
	"net/netip"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// sockaddrs are pooled, since package unix makes the one that it is given escape.
type sockaddrs struct {
	v4 unix.SockaddrInet4
	v6 unix.SockaddrInet6
}

var spareSockaddrs = sync.Pool{New: func() any { return new(sockaddrs) }}

// Send implements Kernel.
func (Host) Send(fd int, b []byte, to sys.Route) syscall.Errno {
	addr, port := to.Remote.Addr(), int(to.Remote.Port())
	if !addr.IsValid() {
		return sys.ErrnoOf(unix.Send(fd, b, unix.MSG_DONTWAIT))
	}
	s := spareSockaddrs.Get().(*sockaddrs)
	defer spareSockaddrs.Put(s)
	if addr.Is4() {
		s.v4 = unix.SockaddrInet4{Port: port, Addr: addr.As4()}
		return send(fd, b, to.Local, &s.v4)
	}
	s.v6 = unix.SockaddrInet6{Port: port, Addr: addr.As16(), ZoneId: sys.ZoneIndex(addr.Zone())}
	return send(fd, b, to.Local, &s.v6)
}

func send(fd int, b []byte, from netip.Addr, to unix.Sockaddr) syscall.Errno {
	// On the BSDs, Sendmsg would put a byte in an empty datagram that has control data.
	if !from.IsValid() || len(b) == 0 && sys.Sockets.BSD {
		return sys.ErrnoOf(unix.Sendto(fd, b, unix.MSG_DONTWAIT, to))
	}
	var control controlSpace
	return sys.ErrnoOf(unix.Sendmsg(fd, b, control.sendFrom(from), to, unix.MSG_DONTWAIT))
}
