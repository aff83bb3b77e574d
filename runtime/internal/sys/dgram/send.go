package dgram

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// Send implements Kernel.
func (Host) Send(fd int, b []byte, to sys.Route) syscall.Errno {
	switch addr, port := to.Remote.Addr(), int(to.Remote.Port()); {
	case addr.Is4():
		return send(fd, b, to.Local, &unix.SockaddrInet4{Port: port, Addr: addr.As4()})
	case addr.Is6():
		return send(fd, b, to.Local, &unix.SockaddrInet6{Port: port, Addr: addr.As16(), ZoneId: sys.ZoneIndex(addr.Zone())})
	}
	return sys.ErrnoOf(unix.Send(fd, b, unix.MSG_DONTWAIT))
}

func send(fd int, b []byte, from netip.Addr, to unix.Sockaddr) syscall.Errno {
	// On the BSDs, Sendmsg would put a byte in an empty datagram that has control data.
	if !from.IsValid() || len(b) == 0 && sys.Sockets.BSD {
		return sys.ErrnoOf(unix.Sendto(fd, b, unix.MSG_DONTWAIT, to))
	}
	var control controlSpace
	return sys.ErrnoOf(unix.Sendmsg(fd, b, control.sendFrom(from), to, unix.MSG_DONTWAIT))
}
