//go:build linux

package duel

import (
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// patience is how long a server may take over anything. Tests shorten it.
var patience = 10 * time.Second

var loopback = [4]byte{127, 0, 0, 1}

// A socket is a non-blocking TCP client. The load has one core, as the server
// does, and must outrun it, so it makes raw system calls instead of using net.
type socket int

func newSocket() (socket, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	return socket(fd), os.NewSyscallError("socket", err)
}

// dial opens a socket whose close is a reset, which leaves no TIME_WAIT behind
// to slow down the next measurement's search for ports.
func dial(port int) (socket, error) {
	s, err := newSocket()
	if err != nil {
		return s, err
	}
	if err = errors.Join(
		unix.SetsockoptInt(int(s), unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.SetsockoptLinger(int(s), unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}),
		s.connect(port),
	); err != nil {
		s.close()
	}
	return s, err
}

// connect does not wait for the handshake; send does.
func (s socket) connect(port int) error {
	if err := unix.Connect(int(s), &unix.SockaddrInet4{Addr: loopback, Port: port}); err != unix.EINPROGRESS {
		return os.NewSyscallError("connect", err)
	}
	return nil
}

func (s socket) close() { _ = unix.Close(int(s)) }

// send writes all of b.
func (s socket) send(b []byte) error {
	for len(b) > 0 {
		n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), unix.MSG_NOSIGNAL, 0, 0)
		switch errno {
		case 0:
			b = b[n:]
		case unix.EAGAIN:
			if err := s.wait(unix.POLLOUT); err != nil {
				return err
			}
		default:
			return os.NewSyscallError("send", errno)
		}
	}
	return nil
}

// receive appends what has arrived, if anything, to b, which must have room.
func (s socket) receive(b []byte) ([]byte, error) {
	room := b[len(b):cap(b)]
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s), uintptr(unsafe.Pointer(&room[0])), uintptr(len(room)), 0, 0, 0)
	switch {
	case errno == unix.EAGAIN:
		return b, nil
	case errno != 0:
		return b, os.NewSyscallError("recv", errno)
	case n == 0:
		return b, errClosed
	}
	return b[:len(b)+int(n)], nil
}

var errClosed = errors.New("closed by the server")

func (s socket) wait(events int16) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(s), Events: events}}, 100)
		if n > 0 || err != nil && err != unix.EINTR {
			return os.NewSyscallError("poll", err)
		}
	}
	return fmt.Errorf("no answer in %v", patience)
}

// A poller finds the sockets that have something to read.
type poller struct {
	fd     int
	events [1024]unix.EpollEvent
}

func newPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &poller{fd: fd}, os.NewSyscallError("epoll_create1", err)
}

// add makes ready report s, with index in the event's Fd.
func (p *poller) add(s socket, index int) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(index)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, int(s), &event))
}

// ready never sleeps, which spares the server the cost of waking this process.
func (p *poller) ready() ([]unix.EpollEvent, error) {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd), uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), 0, 0, 0)
	switch errno {
	case 0:
		return p.events[:n], nil
	case unix.EINTR:
		return nil, nil
	}
	return nil, os.NewSyscallError("epoll_pwait", errno)
}

func (p *poller) close() { _ = unix.Close(p.fd) }
