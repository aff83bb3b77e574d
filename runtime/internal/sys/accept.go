package sys

import (
	"net/netip"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Accept implements Kernel.
func (Host) Accept(fd int, o *Options) (conn int, from netip.AddrPort, errno syscall.Errno) {
	switch {
	case o.mayBlock(fd):
		return -1, from, unix.EAGAIN
	case Sockets.BSD:
		conn, from, errno = acceptIfRoom(fd)
	default:
		conn, from, errno = Sockets.Accept(fd)
	}
	// On Linux a TCP socket has the options that its listener had when it connected.
	if errno == 0 && (Sockets.BSD || !o.TCP || o.Inherited) {
		_ = o.apply(conn) // fails after a reset, which the first read reports
	}
	return conn, from, errno
}

// accepting keeps two listeners from counting on the same descriptor.
var accepting sync.Mutex

// acceptIfRoom first makes sure of a descriptor. macOS takes a client off the
// backlog before it looks for one, and drops the client if there is none.
func acceptIfRoom(fd int) (int, netip.AddrPort, syscall.Errno) {
	accepting.Lock()
	defer accepting.Unlock()
	spare, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0) // unlike dup, it meets the system's limit too
	switch errno := ErrnoOf(err); errno {
	case 0:
		closeFD(spare)
	case unix.EMFILE, unix.ENFILE:
		return -1, netip.AddrPort{}, errno
	}
	return Sockets.Accept(fd)
}
