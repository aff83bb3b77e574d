package sys

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// ReusePortBalances says whether the kernel spreads connections over the
// sockets that share a port.
const ReusePortBalances = false

const (
	reusePort     = unix.SO_REUSEPORT
	keepAliveIdle = unix.TCP_KEEPALIVE
	lingerSeconds = unix.SO_LINGER_SEC // SO_LINGER counts ticks here
	memorySysctl  = "hw.memsize"
)

// acceptSocket stands in for accept4. The lock keeps a child process from inheriting
// the socket before it is marked.
func acceptSocket(fd int) (int, netip.AddrPort, syscall.Errno) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	conn, from, err := unix.Accept(fd)
	if err != nil {
		return -1, netip.AddrPort{}, ErrnoOf(err)
	}
	unix.CloseOnExec(conn)
	if err := unix.SetNonblock(conn, true); err != nil {
		closeFD(conn)
		return -1, netip.AddrPort{}, unix.ECONNABORTED
	}
	return conn, FromSockaddr(from), 0
}

// Unsent implements Kernel.
func (Host) Unsent(fd int) int {
	n, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_NWRITE) // 0 on a socket that has failed
	return n
}
