package sys

import (
	"errors"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func (l ListenOptions) apply(fd int) error {
	err := setInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, "SO_REUSEADDR", flag(l.ReuseAddress))
	if err == nil && l.ReusePort {
		err = setInt(fd, unix.SOL_SOCKET, reusePort, "SO_REUSEPORT", 1)
	}
	return err
}

func (o *Options) apply(fd int) error {
	err := o.applyBuffers(fd)
	if o.Linger != nil {
		linger := unix.Linger{Onoff: 1, Linger: int32(seconds(*o.Linger))}
		err = errors.Join(err, os.NewSyscallError("setsockopt SO_LINGER", unix.SetsockoptLinger(fd, unix.SOL_SOCKET, lingerSeconds, &linger)))
	}
	if !o.TCP {
		return err
	}
	err = errors.Join(err, setInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, "TCP_NODELAY", flag(o.NoDelay)))
	if o.KeepAlive > 0 {
		err = errors.Join(err,
			setInt(fd, unix.SOL_SOCKET, unix.SO_KEEPALIVE, "SO_KEEPALIVE", 1),
			setInt(fd, unix.IPPROTO_TCP, keepAliveIdle, "TCP_KEEPIDLE", seconds(o.KeepAlive)),
			setInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, "TCP_KEEPINTVL", seconds(o.KeepAlive)))
	}
	return err
}

func (o *Options) applyBuffers(fd int) (err error) {
	if o.ReceiveBuffer > 0 {
		err = setInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, "SO_RCVBUF", o.ReceiveBuffer)
	}
	if err == nil && o.SendBuffer > 0 {
		err = setInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, "SO_SNDBUF", o.SendBuffer)
	}
	return err
}

// datagramBuffer holds a few of the largest datagrams. Linux's default is above
// it, but macOS and FreeBSD send at most 9 KB, and FreeBSD receives 41 KB.
const datagramBuffer = 192 << 10

// fitDatagrams raises a UDP socket's buffers to datagramBuffer. It comes before
// the options, which may lower them again.
func fitDatagrams(network string, fd int) {
	if !strings.HasPrefix(network, "udp") {
		return
	}
	for _, option := range []int{unix.SO_RCVBUF, unix.SO_SNDBUF} {
		if size, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, option); err == nil && size < datagramBuffer {
			_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, datagramBuffer) // a system that caps it still serves
		}
	}
}

func setInt(fd, level, option int, name string, value int) error {
	if err := unix.SetsockoptInt(fd, level, option, value); err != nil {
		return os.NewSyscallError("setsockopt "+name, err)
	}
	return nil
}

func seconds(d time.Duration) int { return int((d + time.Second - 1) / time.Second) }

func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}
