// Package bsd holds the workarounds that only macOS and FreeBSD need. It builds
// everywhere, so that on Linux tests can run it on a double. No Linux server
// imports it.
package bsd

import (
	"errors"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// An Accept takes a client off a listener's backlog.
type Accept func(fd int) (int, netip.AddrPort, syscall.Errno)

// accepting keeps two listeners from counting on the same descriptor.
var accepting sync.Mutex

// IfRoom returns an accept that first makes sure of a descriptor. macOS takes a
// client off the backlog before it looks for one, and drops the client if there is
// none.
func IfRoom(accept Accept) Accept {
	return func(fd int) (int, netip.AddrPort, syscall.Errno) {
		accepting.Lock()
		defer accepting.Unlock()
		spare, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0) // unlike dup, it meets the system's limit too
		switch errno, _ := errors.AsType[syscall.Errno](err); errno {
		case 0:
			_ = unix.Close(spare)
		case unix.EMFILE, unix.ENFILE:
			return -1, netip.AddrPort{}, errno
		}
		return accept(fd)
	}
}
