package nethttp

import (
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// writeAhead is how much output may wait for the loop before Write does.
const writeAhead = 32 << 10

// A hijacked is the net.Conn that Hijack returns. The loop does not refer to it, so one
// that its user has dropped is closed, as one of package net is.
type hijacked struct {
	t       *tunnel
	writing sync.Mutex // keeps each Write in one piece
}

func newHijacked(t *tunnel) *hijacked {
	c := &hijacked{t: t}
	runtime.AddCleanup(c, func(t *tunnel) { t.close() }, t)
	return c
}

func (c *hijacked) LocalAddr() net.Addr  { return c.t.local }
func (c *hijacked) RemoteAddr() net.Addr { return c.t.remote }

// wrap gives an error the form that package net would.
func (c *hijacked) wrap(op string, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // readers compare it so too
		return err
	}
	return &net.OpError{Op: op, Net: c.t.local.Network(), Source: c.t.local, Addr: c.t.remote, Err: err}
}

func (c *hijacked) Read(p []byte) (int, error) {
	t := c.t
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		switch {
		case t.closed:
			return 0, c.wrap("read", net.ErrClosed)
		case t.in.deadline.passed():
			return 0, c.wrap("read", os.ErrDeadlineExceeded)
		case t.in.data.Len() > 0 || len(p) == 0:
			n := copy(p, t.in.data.Next(len(p)))
			if !t.in.flowing && t.in.data.Len() < readAhead/2 {
				t.in.flowing = true
				t.Wake()
			}
			return n, nil
		case t.inEnd != nil:
			return 0, c.wrap("read", t.inEnd)
		}
		t.changed.Wait()
	}
}

func (c *hijacked) Write(p []byte) (n int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	t := c.t
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		if err := t.writeError(); err != nil {
			return n, c.wrap("write", err)
		}
		if size := min(len(p)-n, writeAhead-len(t.out)); size > 0 {
			t.out, n = append(t.out, p[n:n+size]...), n+size
			t.Wake()
		}
		if n == len(p) {
			return n, nil
		}
		t.changed.Wait()
	}
}

func (t *tunnel) writeError() error {
	switch {
	case t.closed:
		return net.ErrClosed
	case t.shut:
		return syscall.EPIPE
	case t.deadline.passed():
		return os.ErrDeadlineExceeded
	}
	return t.outEnd
}

// CloseWrite sends what was written, and then the end of the stream.
func (c *hijacked) CloseWrite() error {
	t := c.t
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return c.wrap("close", net.ErrClosed)
	}
	t.shut = true
	t.Wake()
	t.changed.Broadcast()
	return c.wrap("close", t.outEnd)
}

// Close does not wait for what was written to be sent.
func (c *hijacked) Close() error {
	if first := c.t.close(); !first {
		return c.wrap("close", net.ErrClosed)
	}
	return nil
}

func (t *tunnel) close() (first bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return false
	}
	t.closed = true
	t.in.free()
	t.in.deadline.set(time.Time{}, &t.changed)
	t.deadline.set(time.Time{}, &t.changed)
	t.Wake()
	t.changed.Broadcast()
	return true
}

func (c *hijacked) SetDeadline(at time.Time) error {
	return c.set(at, &c.t.in.deadline, &c.t.deadline)
}

func (c *hijacked) SetReadDeadline(at time.Time) error  { return c.set(at, &c.t.in.deadline) }
func (c *hijacked) SetWriteDeadline(at time.Time) error { return c.set(at, &c.t.deadline) }

func (c *hijacked) set(at time.Time, deadlines ...*deadline) error {
	t := c.t
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return c.wrap("set", net.ErrClosed)
	}
	for _, d := range deadlines {
		d.set(at, &t.changed)
	}
	return nil
}
