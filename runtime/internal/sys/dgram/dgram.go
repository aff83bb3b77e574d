// Package dgram opens UDP sockets, and sends and receives their datagrams. It queues
// nothing and never blocks, whatever the mode of the socket, which another process
// may change on one that is inherited.
package dgram

import (
	"net"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// MaxSize is the most that UDP carries in one datagram.
const MaxSize = 65535 - 8

// A Kernel moves datagrams. Those calls return a bare errno, which is 0 for success.
type Kernel interface {
	// ListenPacket is sys.Kernel's Listen for UDP.
	ListenPacket(network, address string, l sys.ListenOptions, o *sys.Options) (sys.Endpoint, error)
	// Duplicate returns another descriptor for a socket of ListenPacket, and gives it options.
	Duplicate(fd int, local net.Addr, o *sys.Options) (sys.Endpoint, error)
	// Receive replaces the batch's datagrams with some that have arrived.
	Receive(fd int, into *Batch) syscall.Errno
	// Send sends one datagram; on a connected socket, to is the zero value.
	Send(fd int, b []byte, to sys.Route) syscall.Errno
	// Dropped counts the datagrams that reached the socket and were never queued.
	Dropped(fd int) (total uint32, known bool)
}

// Host is the machine's own kernel.
type Host struct{}

// Of returns the Kernel for k's sockets: k itself if it is one, or else Host.
func Of(k sys.Kernel) Kernel {
	if own, ok := k.(Kernel); ok {
		return own
	}
	return Host{}
}

// A Batch holds the datagrams of one Receive, until the next.
type Batch struct {
	Datagrams []Datagram
	space     *batchSpace
}

// A Datagram is a payload and the way back to its sender.
type Datagram struct {
	Data []byte
	From sys.Route
}
