//go:build !linux || race

package sys

import "syscall"

// Package syscall tells the race detector that a write happens before the read
// that sees it, which raw calls would hide. macOS has no raw calls.

// Read implements Kernel.
func (Host) Read(fd int, b []byte) (int, syscall.Errno) {
	n, err := syscall.Read(fd, b)
	return n, ErrnoOf(err)
}

// Write implements Kernel.
func (Host) Write(fd int, b []byte) (int, syscall.Errno) {
	n, err := syscall.Write(fd, b)
	return n, writeErrno(err)
}

func writeErrno(err error) syscall.Errno {
	errno := ErrnoOf(err)
	if errno == syscall.EPROTOTYPE { // how macOS reports a reset that is under way
		return syscall.ECONNRESET
	}
	return errno
}
