// Package poll tells an event loop which file descriptors are ready.
//
// It defines the Poller, and implements it with epoll on Linux. Package kqueue
// does so for macOS and FreeBSD, and package sys chooses between them.
//
// epoll is level-triggered: edge triggering and io_uring were measured, and gained
// nothing. With its gate and its eventfd, a loop has three descriptors. One that is
// locked to a thread blocks in epoll_wait, from which it wakes faster. When busy loops
// fill every P, each parks once a millisecond, or other goroutines would wait 10 to 20
// ms for preemption.
package poll

import "time"

// Forever is the timeout of a Wait that only an event or a Wake ends.
const Forever time.Duration = -1

const (
	// MaxEvents is the most that one Wait returns.
	MaxEvents = 1024

	// yieldEvery bounds how long a busy loop keeps its P. With every P taken by
	// a loop, other goroutines would otherwise wait 10 to 20 ms for preemption.
	yieldEvery = time.Millisecond
)

// Ready is a set of conditions of a file descriptor.
type Ready uint8

// The conditions.
const (
	Readable Ready = 1 << iota // also at the end of the input
	Writable
	Failed // the socket may have an error; never asked for
	// Hangup says that the peer has sent its FIN or a reset, even behind unread input.
	// To watch for Readable is to watch for it too. It lasts, so stop once it is seen.
	Hangup
)

// An Event is a hint: the call that it invites may still find nothing to do.
type Event struct {
	Token int32
	Ready Ready
}

// A Poller is level-triggered. Only Wake may be called from a second goroutine.
//
// A descriptor that is watched for nothing still reports Failed when its peer
// resets it, but neither unread data nor a hang-up wakes the poller repeatedly.
type Poller interface {
	// Add starts to watch fd. Its events carry token, which is not negative.
	Add(fd int, token int32, interest Ready) error
	// Modify replaces what fd is watched for.
	Modify(fd int, token int32, interest Ready) error
	// Forget is called just before fd is closed.
	Forget(fd int)
	// Remove is Forget for a socket that stays open, here or in another process.
	Remove(fd int)
	// Wait returns the ready descriptors, valid until the next call. It may
	// return early with none, as it does after a Wake or a signal.
	Wait(timeout time.Duration) ([]Event, error)
	// Wake ends the current Wait, or else the next.
	Wake()
	// Close releases the poller. No other call may run beside or after it.
	Close()
}
