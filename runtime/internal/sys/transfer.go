//go:build !linux || race

package sys

import "syscall"

// Package syscall tells the race detector that a write happens before the read
// that sees it, which raw calls would hide. macOS has no raw calls.

// Read implements Kernel.
func (Host) Read(fd int, b []byte) (int, syscall.Errno) {
	n, err := syscall.Read(fd, b)
	return n, errnoOf(err)
}

// Write implements Kernel.
func (Host) Write(fd int, b []byte) (int, syscall.Errno) {
	n, err := syscall.Write(fd, b)
	if errno := errnoOf(err); errno != syscall.EPROTOTYPE {
		return n, errno
	}
	return n, syscall.ECONNRESET // how macOS reports a reset that is under way
}
