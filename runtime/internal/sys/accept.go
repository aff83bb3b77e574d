package sys

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// Accept implements Kernel.
func (Host) Accept(fd int, o *Options) (conn int, from netip.AddrPort, errno syscall.Errno) {
	if o.mayBlock(fd) {
		return -1, from, unix.EAGAIN
	}
	conn, from, errno = Sockets.Accept(fd)
	// On Linux a TCP socket has the options that its listener had when it connected.
	if errno == 0 && (Sockets.BSD || !o.TCP || o.Inherited) {
		_ = o.Apply(conn) // fails after a reset, which the first read reports
	}
	return conn, from, errno
}
