//go:build darwin || freebsd

package kevent

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// This compiles only if each constant equals the system's.
var _ = [1]struct{}{}[(Add^unix.EV_ADD)|(Delete^unix.EV_DELETE)|(Clear^unix.EV_CLEAR)|
	(Error^unix.EV_ERROR)|(EOF^unix.EV_EOF)|(Trigger^unix.NOTE_TRIGGER)]

var filters = [...]int{Read: unix.EVFILT_READ, Write: unix.EVFILT_WRITE, User: unix.EVFILT_USER}

type queue struct {
	fd  int
	raw []unix.Kevent_t // the changes and then the results; kevent lets them share
}

// Open makes a kqueue.
func Open() (Queue, error) {
	// The lock keeps a child from being started before the descriptor is marked.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Kqueue()
	if err != nil {
		return nil, os.NewSyscallError("kqueue", err)
	}
	unix.CloseOnExec(fd)
	return &queue{fd: fd}, nil
}

func (q *queue) Kevent(changes, results []Event, timeout time.Duration) (int, error) {
	if len(results) == 0 {
		return 0, q.apply(changes)
	}
	if size := max(len(changes), len(results)); size > len(q.raw) {
		q.raw = make([]unix.Kevent_t, size)
	}
	for i, change := range changes {
		q.raw[i] = toRaw(change)
	}
	var limit *unix.Timespec
	if span := unix.NsecToTimespec(int64(timeout)); timeout >= 0 {
		limit = &span
	}
	n, err := unix.Kevent(q.fd, q.raw[:len(changes)], q.raw[:len(results)], limit)
	if err != nil {
		return 0, err
	}
	for i := range n {
		results[i] = fromRaw(&q.raw[i])
	}
	return n, nil
}

// apply leaves raw alone, since another goroutine may be waiting on it.
func (q *queue) apply(changes []Event) error {
	for _, change := range changes {
		if _, err := unix.Kevent(q.fd, []unix.Kevent_t{toRaw(change)}, nil, nil); err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) Close() { _ = unix.Close(q.fd) }

func toRaw(e Event) unix.Kevent_t {
	raw := unix.Kevent_t{Fflags: e.Fflags, Data: e.Data}
	unix.SetKevent(&raw, e.Ident, filters[e.Filter], int(e.Flags)) // Ident is as wide as a pointer
	return raw
}

func fromRaw(raw *unix.Kevent_t) Event {
	filter := Filter(slices.Index(filters[:], int(raw.Filter)))
	return Event{Ident: int(raw.Ident), Filter: filter, Flags: Flags(raw.Flags), Fflags: raw.Fflags, Data: raw.Data}
}
