package sys

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Apply comes before the bind.
func (l ListenOptions) Apply(fd int) error {
	err := SetInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, "SO_REUSEADDR", flag(l.ReuseAddress))
	if err == nil && l.ReusePort {
		err = SetInt(fd, unix.SOL_SOCKET, reusePort, "SO_REUSEPORT", 1)
	}
	return err
}

// applyToListener leaves keep-alive to the connections on the BSDs: the timer of
// macOS 12 and 13 drops a listener that has it.
func (o *Options) applyToListener(fd int) error {
	own := *o
	if Sockets.BSD {
		own.KeepAlive = 0
	}
	return own.Apply(fd)
}

// Apply sets them all.
func (o *Options) Apply(fd int) error { return errors.Join(o.ApplyBuffers(fd), o.ApplyOthers(fd)) }

// ApplyOthers sets every option but those of ApplyBuffers.
func (o *Options) ApplyOthers(fd int) (err error) {
	if o.Linger != nil {
		linger := unix.Linger{Onoff: 1, Linger: int32(seconds(*o.Linger))}
		err = os.NewSyscallError("setsockopt SO_LINGER", Sockets.SetLinger(fd, unix.SOL_SOCKET, lingerSeconds, &linger))
	}
	if !o.TCP {
		return err
	}
	err = errors.Join(err, SetInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, "TCP_NODELAY", flag(o.NoDelay)))
	if o.KeepAlive > 0 {
		err = errors.Join(err,
			SetInt(fd, unix.SOL_SOCKET, unix.SO_KEEPALIVE, "SO_KEEPALIVE", 1),
			SetInt(fd, unix.IPPROTO_TCP, keepAliveIdle, "TCP_KEEPIDLE", seconds(o.KeepAlive)),
			SetInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, "TCP_KEEPINTVL", seconds(o.KeepAlive)))
	}
	return err
}

// ApplyBuffers sets the sizes of the socket's buffers, as far as the system allows.
func (o *Options) ApplyBuffers(fd int) (err error) {
	if o.ReceiveBuffer > 0 {
		err = SetInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, "SO_RCVBUF", o.ReceiveBuffer)
	}
	if err == nil && o.SendBuffer > 0 {
		err = SetInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, "SO_SNDBUF", o.SendBuffer)
	}
	return err
}

// SetInt sets a socket option, and names it in the error.
func SetInt(fd, level, option int, name string, value int) error {
	if err := Sockets.SetInt(fd, level, option, value); err != nil {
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
