package memnet

import (
	"io"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"
)

// A Conn is the far end of one of the server's connections, and a [net.Conn].
type Conn struct {
	net             *Network
	s               *socket
	readBy, writeBy time.Time
}

// retry calls try until it would not block.
func (c *Conn) retry(op string, deadline *time.Time, try func() syscall.Errno) error {
	defer c.net.change()()
	for {
		var err error
		if c.s.closed {
			err = net.ErrClosed
		} else if passed(*deadline) {
			err = os.ErrDeadlineExceeded
		} else if errno := try(); errno == 0 {
			return nil
		} else if errno != syscall.EAGAIN {
			err = os.NewSyscallError(op, errno)
		}
		if err != nil {
			return &net.OpError{Op: op, Net: c.s.local.Network(), Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
		}
		c.net.sleep(*deadline)
	}
}

func (c *Conn) Read(b []byte) (n int, err error) {
	err = c.retry("read", &c.readBy, func() (errno syscall.Errno) {
		if len(c.s.datagrams) > 0 {
			n = copy(b, c.s.receive().Data)
		} else if len(b) > 0 {
			n, errno = c.s.read(b)
		}
		return errno
	})
	if n == 0 && err == nil && len(b) > 0 && !c.s.udp {
		err = io.EOF
	}
	return n, err
}

func (c *Conn) Write(b []byte) (n int, err error) {
	for more := true; more; more = n < len(b) && err == nil {
		err = c.retry("write", &c.writeBy, func() (errno syscall.Errno) {
			took := 0
			if !c.s.udp {
				took, errno = c.s.write(b[n:])
			} else if errno = c.s.send(b, c.s.peer); errno == 0 {
				took = len(b)
			}
			n += took
			return errno
		})
	}
	return n, err
}

// Close closes in good order, as if all the input had been read.
func (c *Conn) Close() error {
	defer c.net.change()()
	if c.s.closed {
		return net.ErrClosed
	}
	c.s.stream.Reset()
	c.s.close()
	return nil
}

// CloseWrite sends a FIN.
func (c *Conn) CloseWrite() error {
	defer c.net.change()()
	c.s.finSent = true
	return nil
}

// Reset closes with a reset.
func (c *Conn) Reset() {
	defer c.net.change()()
	c.s.reset()
}

// SetStalled makes c take no input, or take it again.
func (c *Conn) SetStalled(stalled bool) {
	defer c.net.change()()
	c.s.stalled = stalled && !c.s.closed
}

// Take removes all the input: the stream in one piece, or each datagram.
func (c *Conn) Take() (pieces []string) {
	defer c.net.change()()
	for len(c.s.datagrams) > 0 {
		pieces = append(pieces, string(c.s.receive().Data))
	}
	if n := c.s.stream.Len(); n > 0 {
		pieces = append(pieces, string(c.s.stream.Next(n)))
	}
	return pieces
}

// A Status is how a connection looks from its far end.
type Status struct {
	EOF, Reset bool // how the server has ended its output, if it has
	Finished   bool // this end sends no more
	Unread     int  // bytes that the server has yet to read
}

// Status returns c's status.
func (c *Conn) Status() Status {
	defer c.net.change()()
	s := c.s
	return Status{
		EOF: s.atEOF() && !s.cut, Reset: s.cut,
		Finished: s.finSent || s.closed, Unread: s.peer.stream.Len(),
	}
}

// LocalAddr implements [net.Conn].
func (c *Conn) LocalAddr() net.Addr { return c.s.local }

// RemoteAddr implements [net.Conn].
func (c *Conn) RemoteAddr() net.Addr {
	if c.s.asked.IsValid() {
		return onNetwork("udp", netip.AddrPortFrom(c.s.asked, ipOf(c.s.peer.local).Port()))
	}
	return concrete(c.s.peer.local)
}

// SetDeadline implements [net.Conn].
func (c *Conn) SetDeadline(t time.Time) error {
	defer c.net.change()()
	c.readBy, c.writeBy = t, t
	return nil
}

// SetReadDeadline implements [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error {
	defer c.net.change()()
	c.readBy = t
	return nil
}

// SetWriteDeadline implements [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error {
	defer c.net.change()()
	c.writeBy = t
	return nil
}
