// Package bsdtest makes Linux's sockets behave as those of macOS and FreeBSD do,
// where a server could go wrong by the difference. Where the two differ, it
// follows the stricter. It goes with the kqueue double.
package bsdtest

import (
	"errors"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/bsd"
)

// MaxBuffer is the largest socket buffer, as kern.ipc.maxsockbuf is.
const MaxBuffer = 200 << 10

var linux = sys.Sockets

// Use puts the double in the place of [sys.Sockets], until undo. No server may be
// running at either time.
func Use() (undo func()) {
	before, b := sys.Sockets, &backlog{spare: openSpare()}
	sys.Sockets = sys.Calls{
		BSD:       true,
		Accept:    bsd.IfRoom(b.accept),
		Connect:   connect,
		GetInt:    bsd.GuessListening(getInt),
		SetInt:    bsd.CapBuffers(getInt, setInt),
		SetLinger: setLinger,
	}
	return func() {
		sys.Sockets = before
		_ = unix.Close(b.spare)
	}
}

// A backlog keeps a descriptor with which to drop a client when there is no other.
type backlog struct {
	mu    sync.Mutex
	spare int
}

func openSpare() int {
	fd, _ := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0) // -1 on failure
	return fd
}

func (b *backlog) accept(fd int) (int, netip.AddrPort, syscall.Errno) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// In macOS 12 and 13 the keep-alive timer drops a listener, as it would a
	// connection that was never established. Here the time is always up.
	if on, _ := linux.GetInt(fd, unix.SOL_SOCKET, unix.SO_KEEPALIVE); on != 0 {
		_ = unix.Shutdown(fd, unix.SHUT_RD)
	}
	conn, from, errno := linux.Accept(fd)
	if errno == unix.EMFILE { // macOS has taken the client off the backlog by then
		_ = unix.Close(b.spare)
		if dropped, _, failed := linux.Accept(fd); failed == 0 {
			_ = unix.Close(dropped)
		}
		b.spare = openSpare()
	}
	return conn, from, errno
}

// connect is refused by a Unix socket whose backlog is full.
func connect(fd int, to unix.Sockaddr) error {
	if err := unix.SetNonblock(fd, true); err != nil {
		return err
	}
	err := linux.Connect(fd, to)
	if errors.Is(err, unix.EAGAIN) {
		return unix.ECONNREFUSED
	}
	return err
}

func getInt(fd, level, option int) (int, error) {
	if level == unix.SOL_SOCKET && option == unix.SO_ACCEPTCONN {
		return 0, unix.ENOPROTOOPT
	}
	value, err := linux.GetInt(fd, level, option)
	if isBuffer(level, option) {
		value /= 2 // only Linux doubles it
	}
	return value, err
}

func setInt(fd, level, option, value int) error {
	switch {
	case isShut(fd):
		return unix.EINVAL
	case isBuffer(level, option) && value > MaxBuffer:
		return unix.ENOBUFS
	}
	return linux.SetInt(fd, level, option, value)
}

func setLinger(fd, level, option int, l *unix.Linger) error {
	if isShut(fd) {
		return unix.EINVAL
	}
	return linux.SetLinger(fd, level, option, l)
}

func isBuffer(level, option int) bool {
	return level == unix.SOL_SOCKET && (option == unix.SO_RCVBUF || option == unix.SO_SNDBUF)
}

// isShut reports whether both directions have ended, as after a reset.
func isShut(fd int) bool {
	const both = unix.POLLRDHUP | unix.POLLHUP
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
	_, _ = unix.Poll(fds, 0) // after a signal, it is taken for open
	return fds[0].Revents&both == both
}
