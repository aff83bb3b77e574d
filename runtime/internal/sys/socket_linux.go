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
)

// Accept implements Kernel.
func (Host) Accept(fd int, o *Options) (int, netip.AddrPort, syscall.Errno) {
	var from unix.RawSockaddrInet6 // the larger of the two that are decoded
	size := uint32(unsafe.Sizeof(from))
	conn, _, errno := unix.RawSyscall6(unix.SYS_ACCEPT4, uintptr(fd), uintptr(unsafe.Pointer(&from)), uintptr(unsafe.Pointer(&size)),
		unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
	if errno != 0 {
		return -1, netip.AddrPort{}, errno
	}
	if !o.TCP { // a TCP socket inherits its listener's options
		_ = o.apply(int(conn)) // the listener has proved them valid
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

const batchSize = 32

// batchSpace is the memory of one recvmmsg. Only the pages of payloads that
// datagrams have reached are resident.
type batchSpace struct {
	headers [batchSize]struct {
		unix.Msghdr
		length uint32
	}
	vectors  [batchSize]unix.Iovec
	senders  [batchSize]unix.RawSockaddrInet6
	payloads [batchSize][]byte
}

func newBatchSpace() *batchSpace {
	s, memory := new(batchSpace), make([]byte, batchSize*MaxDatagram)
	for i := range batchSize {
		s.payloads[i] = memory[i*MaxDatagram:][:MaxDatagram]
		s.vectors[i].Base = &s.payloads[i][0]
		s.vectors[i].SetLen(MaxDatagram)
		s.headers[i].Iov = &s.vectors[i]
		s.headers[i].SetIovlen(1)
		s.headers[i].Name = (*byte)(unsafe.Pointer(&s.senders[i]))
	}
	return s
}

// Receive implements Kernel.
func (Host) Receive(fd int, into *Batch) syscall.Errno {
	if into.space == nil {
		into.space = newBatchSpace()
	}
	s := into.space
	for i := range s.headers {
		s.headers[i].Namelen = unix.SizeofSockaddrInet6
	}
	into.Datagrams = into.Datagrams[:0]
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVMMSG, uintptr(fd), uintptr(unsafe.Pointer(&s.headers)), batchSize, 0, 0, 0)
	if errno != 0 {
		return errno
	}
	for i := range n {
		size := s.headers[i].length
		into.Datagrams = append(into.Datagrams, Datagram{s.payloads[i][:size:size], fromRaw(&s.senders[i])})
	}
	return 0
}
