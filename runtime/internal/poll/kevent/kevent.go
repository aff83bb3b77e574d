// Package kevent is the kevent system call in a form that compiles everywhere,
// so that the kqueue poller can also run on a test double.
package kevent

import "time"

// A Filter is a kind of condition. The systems number them differently.
type Filter uint8

// The filters.
const (
	Read Filter = iota
	Write
	User
)

// Flags are the EV_ flags, which macOS and FreeBSD agree on.
type Flags uint16

// The flags of a change, and then those of a result.
const (
	Add    Flags = 0x1
	Delete Flags = 0x2
	Clear  Flags = 0x20

	Error Flags = 0x4000 // the change failed, and Data is the errno
	EOF   Flags = 0x8000 // Fflags is the socket's error, if any
)

// Trigger is NOTE_TRIGGER, the Fflags that fire a User event.
const Trigger = 0x1000000

// An Event is a change to a queue, or a result from it.
type Event struct {
	Ident  int
	Filter Filter
	Flags  Flags
	Fflags uint32
	Data   int64
}

// A Queue is a kqueue.
type Queue interface {
	// Kevent is kevent(2); a negative timeout stands for none. Calls with no room
	// for results may come from any goroutine, and the others from one at a time.
	Kevent(changes, results []Event, timeout time.Duration) (int, error)
	Close()
}
