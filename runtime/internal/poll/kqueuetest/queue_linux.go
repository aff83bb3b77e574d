// Package kqueuetest is a kqueue for Linux sockets, so that the kqueue poller
// and the loop above it can be tested where there is no BSD kernel.
//
// It follows the kqueue(2) manuals of FreeBSD and macOS, and the stricter of the
// two where they differ. Linux cannot show all that they do:
//
//   - A socket's error cannot be read without taking it, so Fflags is ECONNRESET
//     whatever the error is.
//   - The write filter has no Data, and sets EV_EOF only once both directions
//     are shut.
//   - The sockets are still Linux's. Package bsdtest changes how they take options
//     and accept.
package kqueuetest

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueue"
)

// maxTimeout is the longest that macOS takes.
const maxTimeout = 1e8 * time.Second

// Open returns the kqueue poller on a new double. It can stand in for sys.OpenPoller.
func Open(locked bool) (poll.Poller, error) {
	queue, err := NewQueue()
	if err != nil {
		return nil, err
	}
	return kqueue.New(queue)
}

// A queue works as the kernel's does. Activity on a socket puts its knote on
// the active list; a scan runs the filter again, and keeps the knote there if it
// still holds and has no EV_CLEAR.
type queue struct {
	// An edge-triggered epoll for each of Read and Write, and an eventfd for User.
	sources [3]int
	count   [8]byte // where the eventfd is read to

	mu     sync.Mutex
	knotes map[key]*knote
	active []*knote
	edges  [256]unix.EpollEvent
}

// NewQueue returns a bare double.
func NewQueue() (kevent.Queue, error) {
	q := &queue{knotes: map[key]*knote{}}
	var errs [len(q.sources)]error
	q.sources[kevent.Read], errs[kevent.Read] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	q.sources[kevent.Write], errs[kevent.Write] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	q.sources[kevent.User], errs[kevent.User] = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err := errors.Join(errs[:]...); err != nil {
		q.Close()
		return nil, os.NewSyscallError("kqueue", err)
	}
	return q, nil
}

func (q *queue) Close() {
	for _, fd := range q.sources {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
	}
}

func (q *queue) Kevent(changes, results []kevent.Event, timeout time.Duration) (int, error) {
	if timeout > maxTimeout {
		return 0, unix.EINVAL
	}
	// A call that has refused a change reports nothing else, and does not sleep.
	if n, err := q.apply(changes, results); n > 0 || err != nil || len(results) == 0 {
		return n, err
	}
	for start := time.Now(); ; {
		if n, err := q.scan(results); n > 0 || err != nil {
			return n, err
		}
		var limit *unix.Timespec
		if timeout >= 0 {
			left := timeout - time.Since(start)
			if left <= 0 {
				return 0, nil
			}
			span := unix.NsecToTimespec(int64(left))
			limit = &span
		}
		if err := q.sleep(limit); err != nil {
			return 0, err
		}
	}
}

// apply makes the changes in order. A refusal that results has no room for
// fails the call, and the changes after it are not made.
func (q *queue) apply(changes, results []kevent.Event) (n int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, change := range changes {
		errno, refused := errors.AsType[unix.Errno](q.register(change))
		if !refused {
			continue
		}
		if n == len(results) {
			return 0, errno
		}
		change.Flags, change.Data = kevent.Error, int64(errno)
		results[n] = change
		n++
	}
	return n, nil
}

// sleep fails with EINTR after a signal, as kevent does.
func (q *queue) sleep(limit *unix.Timespec) error {
	var fds [len(q.sources)]unix.PollFd
	for i, fd := range q.sources {
		fds[i] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	}
	_, err := unix.Ppoll(fds[:], limit, nil)
	if fds[kevent.User].Revents != 0 {
		_, err = unix.Read(q.sources[kevent.User], q.count[:])
	}
	return err
}

func (q *queue) scan(results []kevent.Event) (n int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := errors.Join(q.notice(kevent.Read), q.notice(kevent.Write)); err != nil {
		return 0, err
	}
	seen := 0
	for end := len(q.active); seen < end && n < len(results); seen++ {
		k := q.active[seen]
		k.active = false
		if q.find(k.key) != k {
			continue
		}
		result, holds := k.evaluate()
		if !holds {
			continue
		}
		results[n] = result
		n++
		if k.flags&kevent.Clear == 0 {
			q.activate(k) // at the back, so that all get their turn
		} else {
			k.triggered = false
		}
	}
	q.active = q.active[:copy(q.active, q.active[seen:])]
	return n, nil
}

// notice activates the knotes of a filter whose sockets have seen activity.
func (q *queue) notice(filter kevent.Filter) error {
	for {
		n, err := unix.EpollWait(q.sources[filter], q.edges[:], 0)
		if err != nil {
			return err
		}
		for _, edge := range q.edges[:n] {
			if k := q.knotes[key{int(edge.Fd), filter}]; k != nil && int32(k.inode) == edge.Pad {
				q.activate(k)
			}
		}
		if n < len(q.edges) {
			return nil
		}
	}
}

func (q *queue) activate(k *knote) {
	if !k.active {
		k.active = true
		q.active = append(q.active, k)
	}
}
