package poll

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A gate is what Go's own poller watches in the place of a loop's epoll descriptor:
// a second one, with only the first in it. Go cannot be told to look away, and
// would wake an idle thread for each event that comes while the loop is running.
type gate struct {
	fd, inner int
	file      *os.File
	conn      syscall.RawConn
	shut      bool
}

func (g *gate) open(inner int) (err error) {
	if g.fd, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	// NewFile only registers a descriptor that is already non-blocking. A failed
	// registration is silent, and shows only in SetReadDeadline.
	err = unix.SetNonblock(g.fd, true)
	g.inner, g.file = inner, os.NewFile(uintptr(g.fd), "epoll")
	if err = errors.Join(err, g.file.SetReadDeadline(time.Time{})); err != nil {
		return err
	}
	if g.conn, err = g.file.SyscallConn(); err != nil {
		return err
	}
	return control(g.fd, unix.EPOLL_CTL_ADD, inner, 0, unix.EPOLLIN)
}

// setShut may leave Go unaware of what came while the gate was shut: the kernel does
// not signal an entry that it still has queued. So look again after opening it.
func (g *gate) setShut(shut bool) error {
	if g.shut == shut {
		return nil
	}
	mask := uint32(unix.EPOLLIN)
	if g.shut = shut; shut {
		mask = 0
	}
	return control(g.fd, unix.EPOLL_CTL_MOD, g.inner, 0, mask)
}

func (g *gate) close() {
	if g.file != nil {
		_ = g.file.Close()
	}
}
