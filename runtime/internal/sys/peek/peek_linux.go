package peek

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Peek implements Kernel. It cannot block, so like a read it bypasses the scheduler.
func (Host) Peek(fd int, b []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), unix.MSG_PEEK, 0, 0)
	return int(n), errno
}
