package sys

import (
	"net/netip"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Calls are the system calls in which the BSDs differ from Linux. Package bsd makes
// up for the differences that it can.
type Calls struct {
	BSD       bool
	Accept    func(fd int) (int, netip.AddrPort, syscall.Errno)
	Connect   func(fd int, to unix.Sockaddr) error
	GetInt    func(fd, level, option int) (int, error)
	SetInt    func(fd, level, option, value int) error
	SetLinger func(fd, level, option int, l *unix.Linger) error
}

// Sockets are the platform's calls. Tests replace them, to run what Host does for
// the BSDs on Linux.
var Sockets = Calls{
	BSD:       runtime.GOOS != "linux",
	Accept:    accept,
	Connect:   unix.Connect,
	GetInt:    getInt,
	SetInt:    setInt,
	SetLinger: unix.SetsockoptLinger,
}
