// Package sys is what every event loop asks of the operating system. What only
// some servers need is in packages that import it: dgram for UDP, dialer, peek
// and sendfile.
//
// A platform supplies:
//
//   - Host's Read, Write, Writev, Unread and Unsent, and accept, closeFD, getInt and setInt
//   - ConfigureThread and RunOnThread, openPoller and systemMemory
//   - the constants reusePort, keepAliveIdle, lingerSeconds and ReusePortBalances
package sys

import (
	"io/fs"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A Kernel provides non-blocking sockets. Host is the real one; looptest has
// another in memory. The calls on the path of a message return a bare errno,
// which is 0 for success.
type Kernel interface {
	Poller(locked bool) (poll.Poller, error)
	Listen(network, address string, l ListenOptions, o *Options) (Endpoint, error)
	Accept(fd int, o *Options) (int, netip.AddrPort, syscall.Errno)
	LocalAddr(fd int) netip.AddrPort

	Read(fd int, b []byte) (int, syscall.Errno)
	Write(fd int, b []byte) (int, syscall.Errno)
	// Writev is a Write of the parts one after another, at most MaxParts of them.
	Writev(fd int, parts [][]byte) (int, syscall.Errno)

	// Unread counts the bytes that have arrived and not been read.
	Unread(fd int) int
	// Unsent counts the written bytes that the peer has not acknowledged.
	Unsent(fd int) int
	// Err takes the socket's pending error.
	Err(fd int) syscall.Errno

	CloseWrite(fd int) syscall.Errno
	// Close is given the socket's Options.Linger.
	Close(fd int, linger *time.Duration)
	// Reset closes fd, discards what is unsent and tells the peer so.
	Reset(fd int)
}

// An Endpoint is a socket that is listening or connected.
type Endpoint struct {
	FD            int
	Local, Remote net.Addr
	Unlink        func() // removes a Unix listener's file; nil for the others
}

// ListenOptions are the socket options of a listener.
type ListenOptions struct {
	Backlog                 int // 0 for the system's largest
	ReuseAddress, ReusePort bool
	Mode                    fs.FileMode // of a Unix socket's file; 0 leaves it to the umask
}

// Options are the socket options of a connection.
type Options struct {
	TCP                       bool
	Inherited                 bool // someone else opened the listener
	NoDelay                   bool
	KeepAlive                 time.Duration
	ReceiveBuffer, SendBuffer int
	Linger                    *time.Duration
}

const (
	// MaxParts is the most parts that one Writev takes.
	MaxParts = 64
	// MaxThreadName is the length in bytes at which a thread's name is cut.
	MaxThreadName = 15
)

// A Route is the two ends of a datagram's way.
type Route struct {
	Remote netip.AddrPort
	Local  netip.Addr // which address of a wildcard socket; zero lets the system choose
}
