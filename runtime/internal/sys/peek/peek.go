// Package peek looks at a socket's input without taking it, for the listeners that
// read a PROXY header, and for pools.
package peek

import (
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A Kernel shows what has arrived.
type Kernel interface {
	// Peek is a Read that leaves the bytes where they are.
	Peek(fd int, b []byte) (int, syscall.Errno)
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
