// Package kqueue is the poller of macOS and FreeBSD. It reaches the kernel only
// through a [kevent.Queue], so that on Linux tests can run it on a double. No
// Linux server imports it.
//
// A kqueue descriptor cannot be parked on Go's poller, so a loop blocks in kevent. A
// FIN behind unread input, which is EPOLLRDHUP on Linux, is EV_EOF on a read filter
// with EV_CLEAR.
package kqueue

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
)

const (
	maxSleep     = 1e6 * time.Second // macOS refuses a very long timeout
	retryEvery   = 10 * time.Millisecond
	changesPerFD = 4 // at most, each filter is deleted and added

	// yieldEvery bounds how long a busy loop keeps its P from other goroutines.
	yieldEvery = time.Millisecond
)

// A poller notes what each descriptor is to be watched for, and sends the kernel
// the difference with the next wait.
//
// A refusal therefore comes too late for Add or Modify to return it, and one
// Failed event would not do: the socket has no error for the loop to find, and
// would never be heard of again. So a refused descriptor is tried again every
// retryEvery, and each refusal reports it as Failed and as ready for the reads and
// writes that it is watched for. It is served by polling until the kernel takes it.
type poller struct {
	queue   kevent.Queue
	trigger [1]kevent.Event
	watches []watch // by descriptor
	pending []int32 // descriptors with changes to send, each at most once
	refused []int32 // descriptors that are pending again at retryAt
	retryAt time.Time
	rested  time.Time // when the goroutine last offered its P

	changes, results [poll.MaxEvents]kevent.Event // of one size, so that every refusal has room
	events           [poll.MaxEvents]poll.Event
}

type watch struct {
	token    int32
	place    uint16 // in events, from 1, while results are being merged
	interest poll.Ready
	knotes   knotes // what the kernel has
	active   bool   // between Add and Forget
	pending  bool
	refused  bool
}

// knotes is a set of a descriptor's registrations.
type knotes uint8

const (
	readKnote knotes = 1 << iota
	writeKnote
	// resetKnote is the read filter with EV_CLEAR. kqueue has no filter for errors
	// alone, and this one fires just once for data or a FIN that is left unread.
	resetKnote
	// hangupKnote is a resetKnote that has yet to fire for a FIN. Only a new knote
	// looks at what came before it, so the one is never reused as the other.
	hangupKnote
	unknownKnotes // after a refusal, which does not say what change it was for
)

func knotesFor(interest poll.Ready) (k knotes) {
	if interest == 0 {
		return resetKnote
	}
	if interest&poll.Readable != 0 {
		k |= readKnote
	} else if interest&poll.Hangup != 0 {
		k |= hangupKnote
	}
	if interest&poll.Writable != 0 {
		k |= writeKnote
	}
	return k
}

// New makes a poller of queue, which it owns even if it fails.
func New(queue kevent.Queue) (poll.Poller, error) {
	if _, err := queue.Kevent([]kevent.Event{{Filter: kevent.User, Flags: kevent.Add | kevent.Clear}}, nil, 0); err != nil {
		queue.Close()
		return nil, os.NewSyscallError("kevent", err)
	}
	return &poller{queue: queue, trigger: [1]kevent.Event{{Filter: kevent.User, Fflags: kevent.Trigger}}}, nil
}

func (p *poller) Add(fd int, token int32, interest poll.Ready) error {
	switch {
	case fd < 0:
		return os.NewSyscallError("kevent", syscall.EBADF)
	case p.watching(fd):
		return os.NewSyscallError("kevent", syscall.EEXIST)
	case fd >= len(p.watches):
		p.watches = append(p.watches, make([]watch, fd+1-len(p.watches))...)
	}
	p.watches[fd].active = true
	return p.Modify(fd, token, interest)
}

func (p *poller) Modify(fd int, token int32, interest poll.Ready) error {
	if !p.watching(fd) {
		return os.NewSyscallError("kevent", syscall.ENOENT)
	}
	w := &p.watches[fd]
	w.token, w.interest = token, interest
	p.enqueue(int32(fd))
	return nil
}

// Forget leaves it to close to drop the knotes. The descriptor keeps its place
// in pending, where it is skipped unless its number is added again.
func (p *poller) Forget(fd int) {
	if p.watching(fd) {
		p.watches[fd] = watch{pending: p.watches[fd].pending}
	}
}

// Remove cannot wait for the next batch: the number may be another socket's by then.
func (p *poller) Remove(fd int) {
	if p.watching(fd) {
		for _, change := range appendChanges(nil, fd, p.watches[fd].knotes, 0) {
			_, _ = p.queue.Kevent([]kevent.Event{change}, nil, 0) // fails if there is no such knote
		}
	}
	p.Forget(fd)
}

func (p *poller) watching(fd int) bool { return fd >= 0 && fd < len(p.watches) && p.watches[fd].active }

func (p *poller) enqueue(fd int32) {
	if w := &p.watches[fd]; !w.pending {
		w.pending = true
		p.pending = append(p.pending, fd)
	}
}

// Wait sleeps on through results that are no news, such as more input for a
// descriptor that is watched for nothing. A peer could otherwise make the loop
// take its poller for one that spins.
func (p *poller) Wait(timeout time.Duration) ([]poll.Event, error) {
	start := time.Now()
	for now := start; ; now = time.Now() {
		if now.Sub(p.rested) > yieldEvery {
			runtime.Gosched() // a short system call keeps its P
			now = time.Now()
			p.rested = now
		}
		left := maxSleep
		if timeout >= 0 {
			left = min(max(timeout-now.Sub(start), 0), maxSleep)
		}
		events, over, err := p.exchange(now, left)
		if over || len(events) > 0 || left == 0 && len(p.pending) == 0 {
			return events, err
		}
	}
}

// exchange makes one kevent call. If it is over, Wait must return even so.
func (p *poller) exchange(now time.Time, timeout time.Duration) (events []poll.Event, over bool, err error) {
	if len(p.refused) > 0 && !now.Before(p.retryAt) {
		p.retry()
	}
	changes := p.takeChanges()
	if len(p.pending) > 0 {
		timeout = 0
	} else if len(p.refused) > 0 {
		timeout = min(timeout, p.retryAt.Sub(now))
	}
	n, err := p.queue.Kevent(changes, p.results[:], timeout)
	switch {
	case err == nil:
		events, over = p.translate(p.results[:n])
		return events, over, nil
	case errors.Is(err, syscall.EINTR), errors.Is(err, syscall.ETIMEDOUT): // macOS can give the latter
		return nil, true, nil // it was asleep, so the changes are made
	}
	for _, change := range changes {
		p.refuse(change.Ident)
	}
	return nil, true, os.NewSyscallError("kevent", err)
}

// takeChanges returns as many of the oldest changes as one call can take.
func (p *poller) takeChanges() []kevent.Event {
	changes, n := p.changes[:0], 0
	for ; n < len(p.pending) && len(changes)+changesPerFD <= len(p.changes); n++ {
		fd := int(p.pending[n])
		w := &p.watches[fd]
		w.pending = false
		if w.active && !w.refused {
			want := knotesFor(w.interest)
			changes, w.knotes = appendChanges(changes, fd, w.knotes, want), want
		}
	}
	p.pending = p.pending[:copy(p.pending, p.pending[n:])]
	return changes
}

// appendChanges deletes first, because a knote keeps the EV_CLEAR, or the lack
// of it, that it was made with.
func appendChanges(changes []kevent.Event, fd int, have, want knotes) []kevent.Event {
	drop, add := have&^want, want&^have
	if drop&(readKnote|resetKnote|hangupKnote|unknownKnotes) != 0 {
		changes = append(changes, kevent.Event{Ident: fd, Filter: kevent.Read, Flags: kevent.Delete})
	}
	if drop&(writeKnote|unknownKnotes) != 0 {
		changes = append(changes, kevent.Event{Ident: fd, Filter: kevent.Write, Flags: kevent.Delete})
	}
	if add&readKnote != 0 {
		changes = append(changes, kevent.Event{Ident: fd, Filter: kevent.Read, Flags: kevent.Add})
	} else if add&(resetKnote|hangupKnote) != 0 {
		changes = append(changes, kevent.Event{Ident: fd, Filter: kevent.Read, Flags: kevent.Add | kevent.Clear})
	}
	if add&writeKnote != 0 {
		changes = append(changes, kevent.Event{Ident: fd, Filter: kevent.Write, Flags: kevent.Add})
	}
	return changes
}

func (p *poller) refuse(fd int) {
	w := &p.watches[fd]
	if w.refused {
		return
	}
	if len(p.refused) == 0 {
		p.retryAt = time.Now().Add(retryEvery)
	}
	w.refused, w.knotes = true, unknownKnotes
	p.refused = append(p.refused, int32(fd))
}

func (p *poller) retry() {
	for _, fd := range p.refused {
		p.watches[fd].refused = false
		p.enqueue(fd)
	}
	p.refused = p.refused[:0]
}

// translate makes one event of each descriptor's results.
func (p *poller) translate(results []kevent.Event) (events []poll.Event, woken bool) {
	events = p.events[:0]
	for _, r := range results {
		if r.Filter == kevent.User {
			woken = true
			continue
		}
		ready := p.interpret(r)
		if ready == 0 {
			continue
		}
		w := &p.watches[r.Ident]
		if w.place == 0 {
			events = append(events, poll.Event{Token: w.token})
			w.place = uint16(len(events))
		}
		events[w.place-1].Ready |= ready
	}
	for _, r := range results {
		if r.Filter != kevent.User {
			p.watches[r.Ident].place = 0
		}
	}
	return events, woken
}

func (p *poller) interpret(r kevent.Event) poll.Ready {
	w := &p.watches[r.Ident]
	if !w.active {
		return 0 // its close is still under way
	}
	if r.Flags&kevent.Error != 0 {
		if syscall.Errno(r.Data) == syscall.ENOENT {
			return 0 // there was nothing to delete
		}
		p.refuse(r.Ident)
		return w.interest&^poll.Hangup | poll.Failed // no call would show a false Hangup to be false
	}
	ready := w.interest & poll.Readable
	if r.Filter == kevent.Write {
		ready = w.interest & poll.Writable
	}
	if r.Flags&kevent.EOF == 0 {
		return ready
	}
	if r.Fflags != 0 { // EV_EOF alone is a FIN, perhaps behind data
		ready |= poll.Failed
	}
	if r.Filter == kevent.Read && w.knotes&(readKnote|hangupKnote) != 0 {
		ready |= poll.Hangup
	}
	if r.Filter == kevent.Read && w.knotes&hangupKnote != 0 {
		w.knotes ^= hangupKnote | resetKnote // it is spent, and is made anew if it is still wanted
		p.enqueue(int32(r.Ident))
	}
	return ready
}

func (p *poller) Wake() {
	// The knote exists and the call does not sleep, so it has no way to fail.
	_, _ = p.queue.Kevent(p.trigger[:], nil, 0)
}

func (p *poller) Close() { p.queue.Close() }
