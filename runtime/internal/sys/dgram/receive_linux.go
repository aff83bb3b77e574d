package dgram

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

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
		s.payloads[i] = make([]byte, MaxSize)
		s.vectors[i].Base = &s.payloads[i][0]
		s.vectors[i].SetLen(MaxSize)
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
		route := sys.Route{Remote: sys.FromRaw(&s.senders[i]), Local: replyAddr(s.controls[i].bytes()[:s.headers[i].Controllen])}
		into.Datagrams = append(into.Datagrams, Datagram{s.payloads[i][:size:size], route})
	}
	return 0
}
