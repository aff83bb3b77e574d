//go:build darwin || freebsd

package sys

import (
	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll/kqueue"
	"github.com/loopgen/loopgen/runtime/internal/sys/bsd"
)

var (
	openPoller = kqueue.Open
	accept     = bsd.IfRoom(acceptSocket)
	getInt     = bsd.GuessListening(unix.GetsockoptInt)
	setInt     = bsd.CapBuffers(unix.GetsockoptInt, unix.SetsockoptInt)
)

// Unread implements Kernel.
func (Host) Unread(fd int) int {
	const fionread = 0x4004667f // _IOR('f', 127, int)
	return ioctlCount(fd, fionread)
}

func closeFD(fd int) { _ = unix.Close(fd) }
