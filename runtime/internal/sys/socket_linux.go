package sys

import (
	"encoding/binary"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReusePortBalances says whether the kernel spreads connections over the
// sockets that share a port.
const ReusePortBalances = true

const (
	reusePort     = unix.SO_REUSEPORT
	keepAliveIdle = unix.TCP_KEEPIDLE
	lingerSeconds = unix.SO_LINGER

	receiveDestination, sendSource = unix.IP_PKTINFO, unix.IP_PKTINFO
	sourceOffset, sourceSize       = 4, sizeofPktinfo4
)

func accept(fd int) (int, netip.AddrPort, syscall.Errno) {
	var from unix.RawSockaddrInet6 // the larger of the two that are decoded
	size := uint32(unsafe.Sizeof(from))
	conn, _, errno := unix.RawSyscall6(unix.SYS_ACCEPT4, uintptr(fd), uintptr(unsafe.Pointer(&from)), uintptr(unsafe.Pointer(&size)),
		unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
	if errno != 0 {
		return -1, netip.AddrPort{}, errno
	}
	return int(conn), fromRaw(&from), 0
}

func fromRaw(sa *unix.RawSockaddrInet6) netip.AddrPort {
	port := binary.BigEndian.Uint16((*[2]byte)(unsafe.Pointer(&sa.Port))[:])
	switch sa.Family {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(sa)).Addr), port)
	case unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16(sa.Addr).WithZone(zoneName(sa.Scope_id)), port)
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

const maxBatch = 32

// batchSpace is the memory of one recvmmsg. Each slot needs room for the largest
// datagram, so a socket has only as many as its traffic has called for.
type batchSpace struct {
	headers [maxBatch]struct {
		unix.Msghdr
		length uint32
	}
	vectors  [maxBatch]unix.Iovec
	senders  [maxBatch]unix.RawSockaddrInet6
	controls [maxBatch]controlSpace
	payloads [maxBatch][]byte
	slots    int
}

func (s *batchSpace) grow() {
	for want := min(max(2*s.slots, 1), maxBatch); s.slots < want; s.slots++ {
		i := s.slots
		s.payloads[i] = make([]byte, MaxDatagram)
		s.vectors[i].Base = &s.payloads[i][0]
		s.vectors[i].SetLen(MaxDatagram)
		s.headers[i].Iov = &s.vectors[i]
		s.headers[i].SetIovlen(1)
		s.headers[i].Name = (*byte)(unsafe.Pointer(&s.senders[i]))
		s.headers[i].Control = &s.controls[i].bytes()[0]
	}
}

// Receive implements Kernel.
func (Host) Receive(fd int, into *Batch) syscall.Errno {
	if into.space == nil {
		into.space = new(batchSpace)
	}
	s := into.space
	if len(into.Datagrams) == s.slots {
		s.grow()
	}
	for i := range s.slots {
		s.headers[i].Namelen = unix.SizeofSockaddrInet6
		s.headers[i].SetControllen(len(s.controls[i].bytes()))
	}
	into.Datagrams = into.Datagrams[:0]
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVMMSG, uintptr(fd), uintptr(unsafe.Pointer(&s.headers)), uintptr(s.slots), unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return errno
	}
	for i := range n {
		size := s.headers[i].length
		route := Route{fromRaw(&s.senders[i]), replyAddr(s.controls[i].bytes()[:s.headers[i].Controllen])}
		into.Datagrams = append(into.Datagrams, Datagram{s.payloads[i][:size:size], route})
	}
	return 0
}
