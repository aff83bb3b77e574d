package loop

import "sync/atomic"

// A Ref is a handle on a connection for any goroutine. It is comparable, and
// can be stored.
type Ref[Out any] struct{ c Conn[Out] }

// Ref returns the handle for other goroutines.
func (c Conn[Out]) Ref() Ref[Out] {
	if c.s != nil {
		c.s.refs.noteTaken()
	}
	return Ref[Out]{c}
}

// Do runs f on the connection's loop, after what was asked before, unless the
// connection is closed first. It never blocks. It returns [ErrClosed] once the
// connection is closing, and [ErrFull] if the loop's queue is full and this connection has a
// task in it already.
func (r Ref[Out]) Do(f func(Conn[Out])) error {
	return r.c.s.post(func() {
		r.c.s.runPosted(r.c.sender, func() error { f(r.c); return nil })
	})
}

// Send writes msg as [Ref.Do] would. It copies a []byte, or a type with a Clone
// method, and takes ownership of anything else. An error in encoding goes to
// the OnErrors.
func (r Ref[Out]) Send(msg Out) error {
	if r.c.s == nil {
		return ErrClosed
	}
	own := r.c.w.Clone(msg)
	return r.c.s.post(func() {
		r.c.s.runPosted(r.c.sender, func() error {
			if r.c.s.is(writeClosed) {
				return nil // as if it had closed altogether
			}
			return r.c.Write(own)
		})
	})
}

// A refState is what other goroutines know of a socket: the tasks that they have
// posted and that have not run, and some flags. They share a word, so a socket that
// closes with none waiting has accepted none that it will not run.
type refState struct{ atomic.Uint32 }

const (
	refTaken     = 1 << 28 // some handler has a Ref, or the Loop
	refNew       = 1 << 29 // and took one since the last answer
	refUnclaimed = 1 << 30 // and since the running handler was entered
	refClosed    = 1 << 31
	refTasks     = refTaken - 1
)

func (r *refState) has(bits uint32) bool { return r.Load()&bits != 0 }

func (r *refState) noteTaken() {
	const all = refTaken | refNew | refUnclaimed
	if r.Load()&all != all {
		r.Or(all)
	}
}

// closeIfIdle refuses further tasks, unless one is waiting.
func (r *refState) closeIfIdle() bool {
	old := r.Load()
	return old&refTasks == 0 && r.CompareAndSwap(old, old|refClosed)
}

func (r *refState) endTask() { r.Add(^uint32(0)) }

func (s *Socket) post(f func()) error {
	if s == nil || s.refs.has(refClosed) {
		return ErrClosed
	}
	state := s.refs.Add(1)
	err := ErrClosed
	if state&refClosed == 0 {
		err = s.loop.post(task{run: f, counted: true}, state&refTasks > 1)
	}
	if err != nil {
		s.refs.endTask()
	}
	return err
}

func (s *Socket) runPosted(from sender, f func() error) {
	s.refs.endTask()
	if !s.is(closing) {
		s.call(posted, 0, from, f)
	}
}

// tasksDone reports whether a socket that has drained may close. If tasks are
// waiting it takes no more, and is due again once they have run.
func (s *Socket) tasksDone() bool {
	if s.refs.closeIfIdle() {
		return true
	}
	if !s.is(flushingTasks) {
		s.flags |= flushingTasks
		s.refs.Or(refClosed)
		s.loop.tell(func() {
			s.flags &^= flushingTasks
			s.schedule()
		})
	}
	return false
}
