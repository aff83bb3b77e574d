package poll

import (
	"errors"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const wakeToken = -1

// nudgeEvery bounds how long a busy loop can hold up the program's Go timers. A
// scheduler that always finds a goroutine ready on its poller never looks at
// the timers of the idle Ps, and Gosched wakes one of those to do so.
const nudgeEvery = 5 * time.Millisecond

// shutAfter is how long a loop must have been running for its gate to be worth
// two system calls.
const shutAfter = 100 * time.Microsecond

// epoll sleeps by parking its goroutine on Go's own poller, which watches the
// epoll descriptor through a gate. A blocking system call would instead keep the
// scheduler's monitor thread busy taking the P away and handing it back.
type epoll struct {
	fd, wakeFD int
	locked     bool // a locked thread wakes faster from a blocking call
	gate       gate
	try        func(uintptr) bool // attempt, bound once so that parking does not allocate

	deadline time.Time // the one set on file; zero for none
	rested   time.Time // when the goroutine last gave up its P
	nudged   time.Time
	share    share
	yield    bool // the next attempt must park, whatever is ready
	parked   bool

	n      int
	err    error
	raw    [MaxEvents]unix.EpollEvent
	events [MaxEvents]Event
}

// OpenEpoll makes a poller on a new epoll instance. locked says that the caller
// of Wait is tied to its thread.
func OpenEpoll(locked bool) (Poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	p := &epoll{fd: fd, wakeFD: -1, locked: locked}
	p.try = p.attempt
	if err = p.prepare(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *epoll) prepare() (err error) {
	if err := p.gate.open(p.fd); err != nil {
		return err
	}
	if p.wakeFD, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return os.NewSyscallError("eventfd", err)
	}
	// Edge-triggered, each write is an event and the counter need not be read.
	return control(p.fd, unix.EPOLL_CTL_ADD, p.wakeFD, wakeToken, unix.EPOLLIN|unix.EPOLLET)
}

func (p *epoll) Add(fd int, token int32, interest Ready) error {
	return control(p.fd, unix.EPOLL_CTL_ADD, fd, token, epollMask(interest))
}

func (p *epoll) Modify(fd int, token int32, interest Ready) error {
	return control(p.fd, unix.EPOLL_CTL_MOD, fd, token, epollMask(interest))
}

// Forget leaves it to close to drop the registration.
func (p *epoll) Forget(int) {}

func (p *epoll) Remove(fd int) { _ = control(p.fd, unix.EPOLL_CTL_DEL, fd, 0, 0) } // fails if it was never added

func epollMask(interest Ready) (mask uint32) {
	if interest == 0 {
		return unix.EPOLLET // a hang-up cannot be masked, but this reports it once
	}
	if interest&Readable != 0 {
		mask |= unix.EPOLLIN
	}
	if interest&(Readable|Hangup) != 0 {
		mask |= unix.EPOLLRDHUP
	}
	if interest&Writable != 0 {
		mask |= unix.EPOLLOUT
	}
	return mask
}

func control(epfd, op, fd int, token int32, mask uint32) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(epfd, op, fd, &unix.EpollEvent{Events: mask, Fd: token}))
}

func (p *epoll) Wait(timeout time.Duration) ([]Event, error) {
	if p.rested.Sub(p.nudged) > nudgeEvery {
		p.nudged = p.rested
		runtime.Gosched()
	}
	p.n, p.err = 0, nil
	now := time.Now()
	p.yield = p.share.due(now)
	if !p.yield && (p.locked || now.Sub(p.rested) > shutAfter) {
		_ = p.gate.setShut(true) // which only saves work
	}
	switch {
	case p.yield:
		p.park(Forever) // attempt ends it at once
		p.share.yielded(time.Now())
	case timeout == 0:
		p.collect()
	case p.locked:
		p.block(timeout)
	default:
		if p.park(timeout); p.parked {
			p.share.rest(p.rested)
		}
	}
	if p.err != nil && !errors.Is(p.err, unix.EINTR) {
		return nil, os.NewSyscallError("epoll_wait", p.err)
	}
	return p.translate(), nil
}

// collect takes what is ready now. The raw call bypasses the scheduler, which
// is safe because it cannot block.
func (p *epoll) collect() {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd), uintptr(unsafe.Pointer(&p.raw)), MaxEvents, 0, 0, 0)
	if errno != 0 {
		p.err = errno
		return
	}
	p.n = int(n)
}

func (p *epoll) block(timeout time.Duration) {
	if p.collect(); p.n > 0 || p.err != nil {
		return
	}
	millis := -1
	if timeout > 0 {
		millis = int((min(timeout, time.Hour) + time.Millisecond - 1) / time.Millisecond)
	}
	busy, start := p.share.busy, time.Now()
	p.share.setBusy(false)
	n, err := unix.EpollWait(p.fd, p.raw[:], millis)
	p.n, p.err = max(n, 0), err
	if slept := time.Since(start); slept >= yieldEvery { // a short system call keeps its P
		p.rested = start.Add(slept)
		p.share.rest(p.rested)
	} else {
		p.share.setBusy(busy)
	}
}

func (p *epoll) park(timeout time.Duration) {
	// A deadline that is too early costs one empty turn, so it only ever moves
	// forward by expiring, and steady traffic touches no timer.
	if timeout > 0 && (p.deadline.IsZero() || timeout < time.Until(p.deadline)-time.Microsecond*100) {
		p.setDeadline(time.Now().Add(timeout))
	}
	p.parked = false
	if err := p.gate.conn.Read(p.try); errors.Is(err, os.ErrDeadlineExceeded) {
		p.setDeadline(time.Time{}) // until then Read would not call attempt
		p.collect()
	} else if err != nil {
		p.err = err
	}
	if p.parked {
		p.rested = time.Now()
	}
}

func (p *epoll) setDeadline(t time.Time) {
	p.deadline, p.err = t, p.gate.file.SetReadDeadline(t)
}

// attempt reports whether the wait is over. Go parks the goroutine if not.
func (p *epoll) attempt(uintptr) bool {
	for {
		if !p.yield {
			p.collect()
		}
		if p.n > 0 || p.err != nil {
			return true
		}
		if !p.gate.shut {
			break
		}
		p.err = p.gate.setShut(false)
	}
	if p.yield {
		p.Wake()
	} else {
		p.share.setBusy(false)
	}
	p.yield, p.parked = false, true
	return false
}

func (p *epoll) translate() []Event {
	events := p.events[:0]
	for i := range p.raw[:p.n] {
		raw := &p.raw[i]
		if raw.Fd == wakeToken {
			continue
		}
		var ready Ready
		if raw.Events&unix.EPOLLIN != 0 {
			ready |= Readable
		}
		if raw.Events&unix.EPOLLOUT != 0 {
			ready |= Writable
		}
		if raw.Events&(unix.EPOLLERR|unix.EPOLLHUP) != 0 {
			ready |= Failed
		}
		if raw.Events&unix.EPOLLRDHUP != 0 {
			ready |= Hangup
		}
		events = append(events, Event{raw.Fd, ready})
	}
	return events
}

func (p *epoll) Wake() {
	one := uint64(1)
	// It fails only when the counter is full, after 2^64 calls.
	_, _, _ = unix.RawSyscall(unix.SYS_WRITE, uintptr(p.wakeFD), uintptr(unsafe.Pointer(&one)), 8)
}

func (p *epoll) Close() {
	p.share.setBusy(false)
	if p.wakeFD >= 0 {
		_ = unix.Close(p.wakeFD)
	}
	p.gate.close()
	_ = unix.Close(p.fd)
}
