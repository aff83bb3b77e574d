package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"time"
)

const (
	pause    = 20 * time.Millisecond  // between a worker's steps
	slowness = 300 * time.Millisecond // of a slow reader
	byteRate = 4 << 20                // a second, of one worker
	backlog  = 6 << 20                // more than the system buffers for a reader that sleeps
)

// A dialect is how to talk to one kind of listener.
type dialect struct {
	largest int                                // payload
	greet   func(*conn) error                  // nil if there is no need
	next    func(w *worker, size int) exchange // depends on no other exchange
}

// An exchange is a request, and the check of its reply.
type exchange struct {
	request string
	check   func(*bufio.Reader) error
}

// A worker is one client after another, at a bounded rate.
type worker struct {
	id       int
	server   *server
	addr     string
	dialect  dialect
	step     func(*worker) error
	rand     *rand.Rand
	standing *conn
	lasting  *link // in its place, for a protocol of streams
	serial   int   // for names that must not repeat
	unpaid   int   // bytes that it has not yet paused for
	total    int   // of its statsd counter
	pinged   bool  // its WebSocket owes a pong
}

func (w *worker) run(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := w.step(w); err != nil {
			return err
		}
		select {
		case <-time.After(pause + time.Duration(w.unpaid)*time.Second/byteRate):
		case <-ctx.Done():
		}
		w.unpaid = 0
	}
	return nil
}

var letters = func() string {
	b, r := make([]byte, 4<<20), rand.New(rand.NewPCG(0, 0))
	for i := range b {
		b[i] = 'a' + byte(r.IntN(26))
	}
	return string(b)
}()

func (w *worker) text(size int) string { return letters[w.rand.IntN(len(letters)-size):][:size] }

func (w *worker) name() string {
	w.serial++
	return fmt.Sprintf("w%d-%d", w.id, w.serial)
}

// batch returns n exchanges of up to size bytes.
func (w *worker) batch(n, size int) (batch []exchange) {
	for range n {
		batch = append(batch, w.dialect.next(w, size-w.rand.IntN(size/2)))
	}
	return batch
}

// stand uses one connection for the whole run, to show what grows with its age.
func (w *worker) stand() (err error) {
	if w.standing == nil {
		if w.standing, err = w.dial(w.addr, w.dialect.greet); err != nil {
			return err
		}
	}
	return w.standing.play(manner{name: "standing"}, w.batch(8, 256)...)
}

// A manner is a way to send a batch.
type manner struct {
	name                          string
	split, halfClose, slow, reset bool
}

// visit makes a connection, uses it in one manner, and ends it.
func (w *worker) visit() error {
	c, err := w.dial(w.addr, w.dialect.greet)
	if err != nil {
		return err
	}
	defer c.close()
	switch n, largest := w.rand.IntN(100), w.dialect.largest; {
	case n < 30:
		return c.play(manner{name: "churn"}, w.batch(1, 64)...)
	case n < 45:
		return c.play(manner{name: "pipelining"}, w.batch(1+w.rand.IntN(100), 512)...)
	case n < 60:
		return c.play(manner{name: "split writes", split: true}, w.batch(3, 64)...)
	case n < 75:
		return c.play(manner{name: "half-close", halfClose: true}, w.batch(10, 2000)...)
	case n < 90:
		return c.play(manner{name: "reset", reset: true}, w.batch(10, 2000)...)
	case n < 97:
		return c.play(manner{name: "large messages"}, w.batch(2, largest)...)
	case n < 99:
		return c.play(manner{name: "slow reader", slow: true}, w.batch(backlog/largest*4/3, largest)...)
	default:
		return c.play(manner{name: "slow reader that resets", slow: true, reset: true}, w.batch(backlog/largest*4/3, largest)...)
	}
}

type conn struct {
	*net.TCPConn
	in *bufio.Reader
	w  *worker
}

func (w *worker) dial(addr string, greet func(*conn) error) (*conn, error) {
	raw, err := net.DialTimeout("tcp", addr, patience)
	if err != nil {
		return nil, err
	}
	w.server.connections.Add(1)
	c := &conn{raw.(*net.TCPConn), bufio.NewReader(raw), w}
	if greet != nil {
		if err := greet(c); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *conn) close() { _ = c.Close() }

func (c *conn) closeAfterServer() {
	_ = c.SetDeadline(time.Now().Add(patience))
	_, _ = io.Copy(io.Discard, c.in)
	c.close()
}

// play sends a batch while it checks the replies. A reset comes after the first,
// with the rest unread and the last request cut short.
func (c *conn) play(m manner, batch ...exchange) error {
	var out []byte
	for _, e := range batch {
		out = append(out, e.request...)
	}
	if m.reset {
		out, batch = out[:len(out)-1], batch[:1]
	}
	c.w.unpaid += len(out)
	c.w.server.bytes.Add(int64(len(out)))
	if err := c.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	piece := len(out)
	if m.split {
		piece = 1 + c.w.rand.IntN(16)
	}
	sent := make(chan error, 1)
	go func() { sent <- c.send(out, piece, m.halfClose) }()
	if m.slow {
		time.Sleep(slowness)
	}
	for i, e := range batch {
		if err := e.check(c.in); err != nil {
			return fmt.Errorf("%s: reply %d of %d, to %.60q: %w", m.name, i+1, len(batch), e.request, err)
		}
		c.w.server.checked.Add(1)
	}
	if m.reset {
		return c.SetLinger(0)
	}
	if m.halfClose {
		if rest, err := io.ReadAll(c.in); err != nil || len(rest) > 0 {
			return errors.Join(fmt.Errorf("%s: want a clean end after the last reply, got %.60q", m.name, rest), err)
		}
	}
	return <-sent
}

func (c *conn) send(out []byte, piece int, halfClose bool) error {
	if err := writeInPieces(c, out, piece); err != nil || !halfClose {
		return err
	}
	return c.CloseWrite()
}

func writeInPieces(c net.Conn, out []byte, piece int) error {
	for len(out) > 0 {
		n, err := c.Write(out[:min(piece, len(out))])
		if err != nil {
			return err
		}
		if out = out[n:]; len(out) > 0 {
			time.Sleep(time.Millisecond) // for the server to read the piece alone
		}
	}
	return nil
}

// exactly is an exchange with only one right reply.
func exactly(request, want string) exchange {
	return exchange{request, func(in *bufio.Reader) error {
		got := make([]byte, len(want))
		n, err := io.ReadFull(in, got)
		return errors.Join(err, same(string(got[:n]), want))
	}}
}

func same(got, want string) error {
	if got == want {
		return nil
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	return fmt.Errorf("at byte %d, got %.60q, want %.60q", i, got[i:], want[i:])
}
