package kqueuetest

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
)

type key struct {
	ident  int
	filter kevent.Filter
}

// A knote is one registration.
type knote struct {
	key
	inode     uint64       // tells the socket from a later one with its number
	flags     kevent.Flags // fixed by the first EV_ADD
	active    bool
	triggered bool // of a User knote
}

// conditions are what each filter waits for. poll and epoll share the bits.
var conditions = [...]int16{kevent.Read: unix.POLLIN | unix.POLLRDHUP, kevent.Write: unix.POLLOUT}

// one is what an eventfd takes as a signal.
var one = binary.NativeEndian.AppendUint64(nil, 1)

func (q *queue) register(change kevent.Event) (err error) {
	at := key{change.Ident, change.Filter}
	var inode uint64
	switch at.filter {
	case kevent.Read, kevent.Write:
		if inode, err = inodeOf(at.ident); err != nil {
			return err
		}
	case kevent.User:
	default:
		return unix.EINVAL
	}

	k := q.find(at)
	switch {
	case k == nil && change.Flags&kevent.Add == 0:
		return unix.ENOENT
	case k == nil:
		k = &knote{key: at, inode: inode, flags: change.Flags & kevent.Clear}
		if err := q.control(unix.EPOLL_CTL_ADD, k); err != nil {
			return err
		}
		q.knotes[at] = k
	case change.Flags&kevent.Delete != 0:
		delete(q.knotes, at)
		return q.control(unix.EPOLL_CTL_DEL, k)
	}

	q.activate(k) // every change runs the filter
	if at.filter == kevent.User && change.Fflags&kevent.Trigger != 0 {
		k.triggered = true
		_, err = unix.Write(q.sources[kevent.User], one)
	}
	return err
}

func (q *queue) control(op int, k *knote) error {
	if k.filter == kevent.User {
		return nil
	}
	event := unix.EpollEvent{Events: uint32(conditions[k.filter]) | unix.EPOLLET, Fd: int32(k.ident), Pad: int32(k.inode)}
	return unix.EpollCtl(q.sources[k.filter], op, k.ident, &event)
}

// find returns a knote, unless its descriptor has been closed. That drops it
// even if a duplicate keeps the socket open, and so keeps it in epoll.
func (q *queue) find(at key) *knote {
	k := q.knotes[at]
	if k == nil || at.filter == kevent.User {
		return k
	}
	if inode, err := inodeOf(at.ident); err != nil || inode != k.inode {
		delete(q.knotes, at)
		return nil
	}
	return k
}

func inodeOf(fd int) (uint64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	return stat.Ino, err
}

// evaluate runs the knote's filter.
func (k *knote) evaluate() (result kevent.Event, holds bool) {
	result = kevent.Event{Ident: k.ident, Filter: k.filter, Flags: k.flags}
	if k.filter == kevent.User {
		return result, k.triggered
	}
	state := pollNow(k.ident, conditions[k.filter])
	if state&(unix.POLLRDHUP|unix.POLLHUP) != 0 {
		result.Flags |= kevent.EOF
		if state&unix.POLLERR != 0 {
			result.Fflags = uint32(unix.ECONNRESET)
		}
	}
	if k.filter == kevent.Read && state != 0 {
		unread, err := unix.IoctlGetUint32(k.ident, unix.SIOCINQ)
		if err != nil {
			unread = 1 // a listener, with at least that many connections
		}
		result.Data = int64(unread)
	}
	return result, state&^unix.POLLNVAL != 0
}

func pollNow(fd int, events int16) int16 {
	fds := [1]unix.PollFd{{Fd: int32(fd), Events: events}}
	for {
		if _, err := unix.Poll(fds[:], 0); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents
		}
	}
}
