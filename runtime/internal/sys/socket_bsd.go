//go:build darwin || freebsd

package sys

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// Accept implements Kernel.
func (Host) Accept(fd int, o *Options) (int, netip.AddrPort, syscall.Errno) {
	if o.mayBlock(fd) {
		return -1, netip.AddrPort{}, unix.EAGAIN
	}
	conn, from, err := accept(fd)
	if err != nil {
		return -1, netip.AddrPort{}, errnoOf(err)
	}
	// The listener has proved the options valid, so this fails only after a
	// reset, which the first read reports.
	_ = o.apply(conn)
	return conn, fromSockaddr(from), 0
}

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
