//go:build darwin || freebsd

package dgram

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

type batchSpace struct {
	control controlSpace
	payload [MaxSize]byte
}

// Receive implements Kernel, a datagram at a time.
func (Host) Receive(fd int, into *Batch) syscall.Errno {
	if into.space == nil {
		into.space = new(batchSpace)
	}
	into.Datagrams = into.Datagrams[:0]
	payload, control := into.space.payload[:], into.space.control.bytes()
	n, controlLen, _, from, err := unix.Recvmsg(fd, payload, control, unix.MSG_DONTWAIT)
	if err == nil {
		route := sys.Route{Remote: sys.FromSockaddr(from), Local: replyAddr(control[:controlLen])}
		into.Datagrams = append(into.Datagrams, Datagram{payload[:n:n], route})
	}
	return sys.ErrnoOf(err)
}
