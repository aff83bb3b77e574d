package dgram

import (
	"context"
	"errors"
	"net"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// ListenPacket implements Kernel.
func (Host) ListenPacket(network, address string, l sys.ListenOptions, o *sys.Options) (sys.Endpoint, error) {
	// Asked for any port, Linux may give a socket that can share one a port that is in use.
	early := l
	if _, port, _ := net.SplitHostPort(address); runtime.GOOS == "linux" && strings.Trim(port, "0") == "" {
		early = sys.ListenOptions{}
	}
	config := net.ListenConfig{Control: sys.Control(func(fd int) error {
		FitBuffers(fd)
		return errors.Join(early.Apply(fd), o.Apply(fd))
	})}
	conn, err := config.ListenPacket(context.Background(), network, address)
	if err != nil {
		return sys.Endpoint{}, err
	}
	local := conn.LocalAddr()
	return sys.TakeOver(conn, sys.Endpoint{Local: local}, func(fd int) error {
		if early != l {
			if err := l.Apply(fd); err != nil {
				return err
			}
		}
		return watchDestinations(fd, local)
	})
}

// Duplicate implements Kernel.
func (Host) Duplicate(fd int, local net.Addr, o *sys.Options) (sys.Endpoint, error) {
	return sys.Inherit(fd, local, o)
}

// Inherit is sys.Inherit for a UDP socket.
func Inherit(fd int, local net.Addr, o *sys.Options) (sys.Endpoint, error) {
	FitBuffers(fd)
	if err := watchDestinations(fd, local); err != nil {
		return sys.Endpoint{}, err
	}
	return sys.Inherit(fd, local, o)
}

// datagramBuffer holds a few of the largest datagrams. Linux's default is above
// it, but macOS and FreeBSD send at most 9 KB, and FreeBSD receives 41 KB.
const datagramBuffer = 192 << 10

// FitBuffers raises a UDP socket's buffers to datagramBuffer. It comes before
// the options, which may lower them again.
func FitBuffers(fd int) {
	for _, option := range []int{unix.SO_RCVBUF, unix.SO_SNDBUF} {
		if size, err := sys.Sockets.GetInt(fd, unix.SOL_SOCKET, option); err == nil && size < datagramBuffer {
			_ = sys.Sockets.SetInt(fd, unix.SOL_SOCKET, option, datagramBuffer) // a system that caps it still serves
		}
	}
}

// watchDestinations makes a UDP socket report where each datagram was sent, if
// and only if it is bound to a wildcard.
func watchDestinations(fd int, local net.Addr) error {
	udp, ok := local.(*net.UDPAddr)
	if !ok {
		return nil
	}
	on := 0
	if udp.IP.IsUnspecified() {
		on = 1
	}
	err := sys.SetInt(fd, unix.IPPROTO_IP, receiveDestination, "IP_PKTINFO", on)
	if len(udp.IP) == net.IPv4len {
		return err
	}
	// The BSDs refuse that option here, and report IPv4 addresses as mapped ones.
	return sys.SetInt(fd, unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, "IPV6_RECVPKTINFO", on)
}
