package sys

import (
	"encoding/binary"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// ReusePortBalances says whether the kernel spreads connections over the
// sockets that share a port.
const ReusePortBalances = true

const (
	reusePort     = unix.SO_REUSEPORT
	keepAliveIdle = unix.TCP_KEEPIDLE
	lingerSeconds = unix.SO_LINGER
)

var (
	openPoller = poll.OpenEpoll
	getInt     = unix.GetsockoptInt
	setInt     = unix.SetsockoptInt
)

func accept(fd int) (int, netip.AddrPort, syscall.Errno) {
	var from unix.RawSockaddrInet6 // the larger of the two that are decoded
	size := uint32(unsafe.Sizeof(from))
	conn, _, errno := unix.RawSyscall6(unix.SYS_ACCEPT4, uintptr(fd), uintptr(unsafe.Pointer(&from)), uintptr(unsafe.Pointer(&size)),
		unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
	if errno != 0 {
		return -1, netip.AddrPort{}, errno
	}
	return int(conn), FromRaw(&from), 0
}

// FromRaw is FromSockaddr for the result of a raw call, of either IP family.
func FromRaw(sa *unix.RawSockaddrInet6) netip.AddrPort {
	port := binary.BigEndian.Uint16((*[2]byte)(unsafe.Pointer(&sa.Port))[:])
	switch sa.Family {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(sa)).Addr), port)
	case unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16(sa.Addr).WithZone(ZoneName(sa.Scope_id)), port)
	}
	return netip.AddrPort{}
}

// Unread implements Kernel.
func (Host) Unread(fd int) int { return ioctlCount(fd, unix.SIOCINQ) }

// Unsent implements Kernel.
func (Host) Unsent(fd int) int { return ioctlCount(fd, unix.SIOCOUTQ) }

func closeFD(fd int) {
	_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0) // the descriptor is gone even after an error
}
