package sys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Package net opens every socket, so names, zones, dual stacks and the race
// between IPv4 and IPv6 behave as Go programs expect. The loop then takes over
// a duplicate of the descriptor.

// Listen implements Kernel.
func (Host) Listen(network, address string, l ListenOptions, o *Options) (Endpoint, error) {
	if limit := len(unix.RawSockaddrUnix{}.Path) - 1; network == "unix" && len(address) > limit {
		return Endpoint{}, fmt.Errorf("the path is too long: the limit is %d bytes", limit) // bind says only EINVAL
	}
	prepare := func(fd int) error { return errors.Join(l.Apply(fd), o.applyToListener(fd)) }
	config := net.ListenConfig{Control: Control(prepare)}
	config.SetMultipathTCP(false) // on by default, and its sockets lack some options
	listen := func() (net.Listener, error) {
		if network == "unix" && l.Mode != 0 {
			return listenWithMode(address, l.Mode, prepare)
		}
		return config.Listen(context.Background(), network, address)
	}
	listener, err := listen()
	if network == "unix" && errors.Is(err, unix.EADDRINUSE) && removeStale(address) {
		listener, err = listen()
	}
	if err != nil {
		return Endpoint{}, err
	}
	e := Endpoint{Local: listener.Addr()}
	if listener, ok := listener.(*net.UnixListener); ok {
		listener.SetUnlinkOnClose(false)
		e.Unlink = unlinker(address)
	}
	return TakeOver(listener, e, func(fd int) error {
		if l.Backlog == 0 {
			return nil
		}
		return os.NewSyscallError("listen", unix.Listen(fd, min(l.Backlog, math.MaxInt32)))
	})
}

// socketFile returns nil unless there is a socket at path. An abstract socket
// has no file, and one of the same name is somebody else's.
func socketFile(path string) fs.FileInfo {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().Type() != fs.ModeSocket || isAbstract(path) {
		return nil
	}
	return info
}

// removeStale removes a socket file that has no socket. It asks with a datagram
// socket, which a live stream socket turns down for its type. A stream would be
// refused by a full backlog too, on the BSDs.
func removeStale(path string) bool {
	if socketFile(path) == nil {
		return false
	}
	syscall.ForkLock.RLock() // so that no child inherits it
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	if err != nil {
		return false
	}
	defer closeFD(fd)
	err = Sockets.Connect(fd, &unix.SockaddrUnix{Name: path})
	return errors.Is(err, unix.ECONNREFUSED) && os.Remove(path) == nil
}

// unlinker removes the file at path later, unless another has replaced it.
func unlinker(path string) func() {
	ours := socketFile(path)
	if ours == nil {
		return nil
	}
	return func() {
		if os.SameFile(ours, socketFile(path)) {
			_ = os.Remove(path)
		}
	}
}

// TakeOver prepares s, which package net has opened, closes it and returns e with a
// duplicate of its descriptor.
func TakeOver(s io.Closer, e Endpoint, prepare func(fd int) error) (Endpoint, error) {
	raw, err := s.(syscall.Conn).SyscallConn()
	if err == nil {
		err = Control(func(fd int) (err error) {
			if err := prepare(fd); err != nil {
				return err
			}
			e.FD, err = duplicate(fd)
			return err
		})("", "", raw)
	}
	_ = s.Close()
	if err != nil && e.Unlink != nil {
		e.Unlink()
	}
	return e, err
}

func duplicate(fd int) (int, error) {
	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	return own, os.NewSyscallError("dup", err)
}

// Control makes f the Control of a net.ListenConfig or a net.Dialer.
func Control(f func(fd int) error) func(string, string, syscall.RawConn) error {
	return func(_, _ string, raw syscall.RawConn) (err error) {
		failed := raw.Control(func(fd uintptr) { err = f(int(fd)) })
		return cmp.Or(failed, err)
	}
}
