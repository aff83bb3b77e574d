//go:build !race

package sys

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// groupSize is the most parts that unix.Writev takes without allocating.
const groupSize = 8

func writeGroup(fd int, group [][]byte) (int, syscall.Errno) {
	n, err := unix.Writev(fd, group)
	return n, writeErrno(err)
}
