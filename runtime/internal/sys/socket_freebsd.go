package sys

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// ReusePortBalances says whether the kernel spreads connections over the
// sockets that share a port.
const ReusePortBalances = true

const (
	reusePort     = unix.SO_REUSEPORT_LB
	keepAliveIdle = unix.TCP_KEEPIDLE
	lingerSeconds = unix.SO_LINGER
	memorySysctl  = "hw.physmem"
)

func acceptSocket(fd int) (int, netip.AddrPort, syscall.Errno) {
	conn, from, err := unix.Accept4(fd, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
	return conn, FromSockaddr(from), ErrnoOf(err)
}

// Unsent implements Kernel.
func (Host) Unsent(fd int) int {
	const fionwrite = 0x40046677 // _IOR('f', 119, int)
	return ioctlCount(fd, fionwrite)
}
