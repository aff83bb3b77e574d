package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A protocol has many streams on a connection. Its client is a library's, on a socket that
// the soak can slow down or break.
type protocol struct {
	largest int // payload
	open    func(socket net.Conn, window int) (session, error)
}

// A session is a client with one connection, which it never replaces.
type session interface {
	next(w *worker, size int) call // depends on no other call
	Close() error
}

// A call makes a stream and checks all that it gets. It calls midway once, with the stream
// under way, and gives up if that fails.
type call func(ctx context.Context, midway func() error) error

// A treatment is what happens to a batch of calls, all at once on one connection.
type treatment struct {
	name   string
	reset  bool // every other call is given up midway
	slow   bool // every other call waits midway, until the rest have ended
	stall  bool // the socket is not read for a while
	cutOff bool // the socket is closed when all are midway
}

var errGivenUp = errors.New("given up")

// The windows that a client gives each stream.
const (
	smallWindow = 64 << 10
	largeWindow = 2 << 20
)

// A link is a session, and the socket under it.
type link struct {
	session
	socket *socket
	w      *worker
}

// A socket counts its bytes, and can split its writes or put off a read.
type socket struct {
	net.Conn
	piece int // of a write, or 0 for the whole
	stall atomic.Bool
	moved atomic.Int64
}

func (s *socket) Read(b []byte) (int, error) {
	if s.stall.Swap(false) {
		time.Sleep(slowness)
	}
	n, err := s.Conn.Read(b)
	s.moved.Add(int64(n))
	return n, err
}

func (s *socket) Write(b []byte) (int, error) {
	s.moved.Add(int64(len(b)))
	if s.piece == 0 {
		return s.Conn.Write(b)
	}
	if err := writeInPieces(s.Conn, b, s.piece); err != nil {
		return 0, err
	}
	return len(b), nil
}

func (p protocol) dial(w *worker, window, piece int) (*link, error) {
	c, err := w.dial(w.addr, nil)
	if err != nil {
		return nil, err
	}
	s := &socket{Conn: c.TCPConn, piece: piece}
	session, err := p.open(s, window)
	if err != nil {
		c.close()
		return nil, err
	}
	return &link{session, s, w}, nil
}

// stand uses one connection for the whole run, to show what its streams leave behind.
func (p protocol) stand(w *worker) (err error) {
	if w.lasting == nil {
		if w.lasting, err = p.dial(w, smallWindow, 0); err != nil {
			return err
		}
	}
	if w.rand.IntN(200) == 0 {
		return w.lasting.play(treatment{name: "standing, with large resets", reset: true}, 4, p.largest)
	}
	return w.lasting.play(treatment{name: "standing", reset: w.rand.IntN(4) == 0}, 8, 256)
}

// visit makes a connection, treats it in one way, and ends it.
func (p protocol) visit(w *worker) error {
	t, calls, size, window, piece := treatment{name: "churn"}, 1, 64, smallWindow, 0
	switch n := w.rand.IntN(100); {
	case n < 25:
	case n < 40: // sometimes more than max_streams
		t.name, calls, size = "many streams", 1+w.rand.IntN(300), 512
	case n < 50:
		t.name, calls, piece = "split writes", 3, 1+w.rand.IntN(16)
	case n < 70:
		t, calls, size = treatment{name: "resets", reset: true}, 10, 1+p.largest>>(2+w.rand.IntN(10))
	case n < 88:
		t, calls, size = treatment{name: "abrupt close", cutOff: true}, 10, 1+p.largest>>(2+w.rand.IntN(10))
	case n < 94:
		t.name, calls, size, window = "large messages", 3, p.largest, largeWindow
	case n < 97:
		t, calls, size = treatment{name: "slow streams", slow: true}, 6, p.largest
	default:
		t, calls, size, window = treatment{name: "slow socket", stall: true, cutOff: n == 99}, 3*backlog/p.largest, p.largest, largeWindow
	}
	l, err := p.dial(w, window, piece)
	if err != nil {
		return err
	}
	defer func() { _, _ = l.Close(), l.socket.Close() }()
	if w.rand.IntN(2) == 0 { // its close is then a reset
		if err := l.socket.Conn.(*net.TCPConn).SetLinger(0); err != nil {
			return err
		}
	}
	return l.play(t, calls, size)
}

// play makes n calls of up to size bytes.
func (l *link) play(t treatment, n, size int) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var all, unharmed, underWay sync.WaitGroup
	unharmed.Add(n / 2)
	underWay.Add(n)
	l.socket.stall.Store(t.stall)
	errs := make([]error, n)
	for i := range n {
		call, chosen := l.next(l.w, size-l.w.rand.IntN(size/2)), i%2 == 0
		all.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			arrive := sync.OnceFunc(underWay.Done)
			defer arrive()
			if !chosen {
				defer unharmed.Done()
			}
			var givenUp atomic.Bool // after which any error may follow
			err := call(ctx, func() error {
				givenUp.Store(t.cutOff || t.reset && chosen)
				switch arrive(); {
				case t.cutOff:
					underWay.Wait()
					_ = l.socket.Close() // another call may have
					return errGivenUp
				case t.reset && chosen:
					return errGivenUp
				case t.slow && chosen:
					unharmed.Wait()
					time.Sleep(slowness)
				}
				return nil
			})
			switch {
			case givenUp.Load():
			case err != nil:
				errs[i] = fmt.Errorf("%s: call %d of %d: %w", t.name, i+1, n, err)
			default:
				l.w.server.checked.Add(1)
			}
		})
	}
	all.Wait()
	moved := l.socket.moved.Swap(0)
	l.w.unpaid += int(moved)
	l.w.server.bytes.Add(moved)
	return cmp.Or(errs...)
}
