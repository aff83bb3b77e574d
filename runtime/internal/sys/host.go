package sys

import (
	"errors"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// Host is the machine's own kernel.
type Host struct{}

// OpenPoller makes the platform's poller. Tests replace it to run on another.
var OpenPoller = openPoller

// Poller opens the platform's poller.
func (Host) Poller(locked bool) (poll.Poller, error) {
	if err := startGoPoller(); err != nil {
		return nil, err
	}
	return OpenPoller(locked)
}

// startGoPoller makes Go open its own poller now. It does that on first need,
// and crashes the process if there are no descriptors left by then.
func startGoPoller() error {
	syscall.ForkLock.RLock() // so that no child inherits the pipe
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := unix.Pipe(fds[:]); err != nil { // os.Pipe would itself start Go's poller
		return os.NewSyscallError("pipe", err)
	}
	closeFD(fds[0]) // which leaves the two descriptors that it needs
	closeFD(fds[1])
	time.AfterFunc(time.Hour, func() {}).Stop()
	return nil
}

// LocalAddr returns the address that fd is bound to.
func (Host) LocalAddr(fd int) netip.AddrPort {
	sa, _ := unix.Getsockname(fd) // nil, and so no address, on failure
	return FromSockaddr(sa)
}

// Err implements Kernel.
func (Host) Err(fd int) syscall.Errno {
	errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if err != nil {
		return ErrnoOf(err)
	}
	return syscall.Errno(errno)
}

// CloseWrite implements Kernel.
func (Host) CloseWrite(fd int) syscall.Errno { return ErrnoOf(unix.Shutdown(fd, unix.SHUT_WR)) }

// Close implements Kernel.
func (Host) Close(fd int, linger *time.Duration) {
	if linger != nil && *linger > 0 {
		// SO_LINGER would block even a non-blocking socket. Without it the kernel
		// sends the same bytes, and nobody waits.
		_ = Sockets.SetLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{}) // fails after a reset, when nothing is left
	}
	closeFD(fd)
}

// Reset implements Kernel.
func (Host) Reset(fd int) {
	_ = Sockets.SetLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // fails if it is reset already
	closeFD(fd)
}

// ErrnoOf returns the errno in a system call's error, or 0 for nil.
func ErrnoOf(err error) syscall.Errno {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno
}

// ioctlCount asks for a byte count, which is 0 on a socket that has failed.
func ioctlCount(fd int, request uint) int {
	n, _ := unix.IoctlGetInt(fd, request)
	return int(int32(n))
}
