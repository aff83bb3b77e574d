//go:build darwin || freebsd

package sys

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// Unread implements Kernel.
func (Host) Unread(fd int) int {
	const fionread = 0x4004667f // _IOR('f', 127, int)
	return ioctlCount(fd, fionread)
}

func closeFD(fd int) { _ = unix.Close(fd) }

type batchSpace struct {
	control controlSpace
	payload [MaxDatagram]byte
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
		route := Route{fromSockaddr(from), replyAddr(control[:controlLen])}
		into.Datagrams = append(into.Datagrams, Datagram{payload[:n:n], route})
	}
	return errnoOf(err)
}
