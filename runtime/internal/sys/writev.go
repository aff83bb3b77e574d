//go:build (linux || freebsd) && !race

package sys

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Writev implements Kernel. It cannot block, so it bypasses the scheduler, and
// it uses sendmsg because writev would raise SIGPIPE.
func (Host) Writev(fd int, parts [][]byte) (int, syscall.Errno) {
	var vectors [MaxParts]unix.Iovec
	for i, part := range parts {
		vectors[i].Base = unsafe.SliceData(part)
		vectors[i].SetLen(len(part))
	}
	message := unix.Msghdr{Iov: &vectors[0]}
	message.SetIovlen(len(parts))
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL)
	return int(n), errno
}
