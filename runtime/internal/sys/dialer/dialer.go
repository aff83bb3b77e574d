// Package dialer opens outbound connections, for the servers that have clients. It
// does not retry, and keeps no state.
package dialer

import (
	"context"
	"net"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

// A Kernel makes connections.
type Kernel interface {
	// Dial blocks, so it runs off the loop.
	Dial(ctx context.Context, network, address string, o *sys.Options) (sys.Endpoint, error)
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

// Dial implements Kernel.
func (Host) Dial(ctx context.Context, network, address string, o *sys.Options) (sys.Endpoint, error) {
	// Buffer sizes must be set before the handshake, and the rest after it,
	// because net sets no-delay then.
	config := net.Dialer{KeepAlive: -1, Control: sys.Control(func(fd int) error {
		if strings.HasPrefix(network, "udp") {
			dgram.FitBuffers(fd)
		}
		return o.ApplyBuffers(fd)
	})}
	conn, err := config.DialContext(ctx, network, address)
	if err != nil {
		return sys.Endpoint{}, err
	}
	e := sys.Endpoint{Local: conn.LocalAddr(), Remote: conn.RemoteAddr()}
	return sys.TakeOver(conn, e, func(fd int) error {
		err := o.ApplyOthers(fd)
		// The BSDs refuse options after a reset, and the first read reports that,
		// after any input that came before it.
		if err != nil && !isConnected(fd) {
			return nil
		}
		return err
	})
}

func isConnected(fd int) bool {
	_, err := unix.Getpeername(fd)
	return err == nil
}
