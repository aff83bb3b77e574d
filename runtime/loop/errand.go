package loop

import (
	"cmp"
	"runtime/pprof"
	"slices"
	"sync/atomic"
)

// An Errand is a goroutine that works for a connection. As with an Await, OnClose
// and a shutdown wait for it, but the connection goes on decoding and the pool
// plays no part. It is for package nethttp.
type Errand struct {
	socket *Socket
	origin uint16
	step   func(closed error) error
	woken  atomic.Bool
	warned bool // of the close
}

const errandFrame = "/runtime/loop.(*Errand).run"

// Start runs work, which must recover its own panics. Step runs on the loop after
// each Wake, when c closes, and when work has returned. Its argument is nil while
// c is open, and its error is that of the handler that called Start.
func (e *Errand) Start(c AnyConn, work func(), step func(closed error) error) error {
	s := c.socket()
	if s.closed() {
		return ErrClosed
	}
	e.socket, e.origin, e.step = s, s.origin, step
	s.extra().errands = append(s.extra().errands, e)
	go e.run(work)
	return nil
}

// Wake asks for a step, from any goroutine. An errand has at most one waiting, so
// the limit of the task queue does not apply.
func (e *Errand) Wake() {
	if !e.woken.Swap(true) {
		e.socket.loop.tell(func() {
			e.woken.Store(false)
			e.advance()
		})
	}
}

func (e *Errand) run(work func()) {
	pprof.SetGoroutineLabels(poolLabels)
	defer e.socket.loop.tell(e.finish)
	work()
}

func (e *Errand) finish() {
	e.advance()
	s := e.socket
	s.rare.errands = slices.DeleteFunc(s.rare.errands, func(other *Errand) bool { return other == e })
	s.schedule()
}

func (e *Errand) advance() {
	var closed error
	s := e.socket
	if s.is(closing) {
		e.warned, closed = true, cmp.Or(s.rare.cause, ErrClosed)
	}
	s.call(handling, e.origin, s.sender, func() error { return e.step(closed) })
}

func (s *Socket) hasErrands() bool { return s.rare != nil && len(s.rare.errands) > 0 }

// warnErrands tells them of the close.
func (s *Socket) warnErrands() {
	for _, e := range s.rare.errands {
		if !e.warned {
			e.advance()
		}
	}
}
