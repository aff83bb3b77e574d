package sys

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// Describe returns the address of a socket that someone else has opened, or why
// no listener could serve it. The address's network is tcp, udp or unix.
func Describe(fd int) (net.Addr, error) {
	kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	switch {
	case errors.Is(err, unix.EBADF):
		return nil, fmt.Errorf("descriptor %d is not open", fd)
	case err != nil:
		return nil, fmt.Errorf("descriptor %d is not a socket", fd)
	}
	sa, _ := unix.Getsockname(fd) // nil for a family that Go does not know
	var local net.Addr
	if path, ok := sa.(*unix.SockaddrUnix); ok && kind == unix.SOCK_STREAM {
		local = &net.UnixAddr{Net: "unix", Name: path.Name}
	} else if ip := FromSockaddr(sa); ip.IsValid() && kind == unix.SOCK_STREAM {
		local = net.TCPAddrFromAddrPort(ip)
	} else if ip.IsValid() && kind == unix.SOCK_DGRAM && ip.Port() == 0 {
		return nil, fmt.Errorf("descriptor %d is a udp socket that is not bound", fd)
	} else if ip.IsValid() && kind == unix.SOCK_DGRAM {
		return net.UDPAddrFromAddrPort(ip), nil
	} else {
		return nil, fmt.Errorf("descriptor %d is not a TCP, UDP or Unix stream socket", fd)
	}
	listening, _ := Sockets.GetInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN) // 0 on failure
	if listening == 0 {
		return nil, fmt.Errorf("descriptor %d is a %s socket that is not listening, such as systemd passes with Accept=yes", fd, local.Network())
	}
	return local, nil
}

// Inherit prepares a socket that Describe has passed, and returns a duplicate
// of its descriptor.
func Inherit(fd int, local net.Addr, o *Options) (Endpoint, error) {
	err := errors.Join(o.applyToListener(fd), os.NewSyscallError("fcntl", unix.SetNonblock(fd, true)))
	if err != nil {
		return Endpoint{}, err
	}
	own, err := duplicate(fd)
	return Endpoint{FD: own, Local: local}, err
}

// mayBlock reports whether an accept could. The mode of an inherited socket is
// shared with all who hold it, and systemd and os/exec make it blocking as they
// start a process: this server's successor, perhaps. That one makes it
// non-blocking again before it can take the connection that is seen here.
func (o *Options) mayBlock(fd int) bool {
	if !o.Inherited {
		return false
	}
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) // after an error, the poller reports it again
	return n <= 0
}
