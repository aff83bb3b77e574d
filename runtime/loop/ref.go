package loop

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// A Ref is a handle on a connection for any goroutine. It is comparable, and
// can be stored.
type Ref[Out any] struct{ c Conn[Out] }

// Ref returns the handle for other goroutines.
func (c Conn[Out]) Ref() Ref[Out] {
	c.s().NoteRef()
	return Ref[Out]{c}
}

// Do runs f on the connection's loop, after what was asked before, unless the
// connection is closed first. It never blocks. It returns [ErrClosed] once the
// connection is closing, and [ErrFull] if the loop's queue is full and this connection has a
// task in it already.
func (r Ref[Out]) Do(f func(Conn[Out])) error {
	return r.c.s().Post(func() {
		r.c.s().RunPosted(r.c.tag(), func() error { f(r.c); return nil })
	})
}

// Send writes msg as [Ref.Do] would. It copies a []byte, or a type with a Clone
// method, and takes ownership of anything else. An error in encoding goes to
// the OnErrors.
func (r Ref[Out]) Send(msg Out) error {
	s := r.c.s()
	if s == nil {
		return ErrClosed
	}
	own := conn.Handle[Out](r.c).Writer().Clone(msg)
	return s.Post(func() {
		s.RunPosted(r.c.tag(), func() error {
			if s.WritesShut() {
				return nil // as if it had closed altogether
			}
			return r.c.Write(own)
		})
	})
}

// SendWait is [Ref.Send] for a goroutine that may produce faster than the peer reads. It waits
// until the connection is writable, and returns the result of the Write, so msg is not
// copied. If ctx ends first, nothing is sent. On an event loop it returns [ErrOnLoop].
func (r Ref[Out]) SendWait(ctx context.Context, msg Out) error {
	s := r.c.s()
	if s == nil {
		return ErrClosed
	}
	for {
		if err := mayWait(ctx); err != nil {
			return err
		}
		var room <-chan struct{}
		err := <-s.Transport().Loop.Ask(func() error {
			room = s.Room(r.c.tag())
			if room != nil {
				return nil
			}
			return r.c.Write(msg)
		})
		if room == nil {
			return err
		}
		_ = await(ctx, room) // which fails only if ctx has ended
	}
}
