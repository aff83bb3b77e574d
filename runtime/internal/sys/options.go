package sys

import (
	"errors"
	"os"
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
