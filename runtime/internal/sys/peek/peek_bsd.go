//go:build !linux

package peek

import (
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// Peek implements Kernel.
func (Host) Peek(fd int, b []byte) (int, syscall.Errno) {
	n, _, err := syscall.Recvfrom(fd, b, syscall.MSG_PEEK)
	return n, sys.ErrnoOf(err)
}
