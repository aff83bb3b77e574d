package loop

import "sync/atomic"

// maxBroadcasts bounds those of one connection. Its hold does so for messages,
// which leaves its timers and tasks, and a loop in one callback.
const maxBroadcasts = 4096

// Broadcast runs f on every loop with that loop's value, after what was asked
// before. Call it on the loop of from, which may have closed. That connection
// gets no next message until every loop has run f, so a fast sender is slowed
// down and nothing is lost, however full the loops' queues are.
//
// It returns [ErrFull], and runs nothing, if from has 4096 broadcasts under way,
// and [ErrClosed] if a loop has shut down.
func (e Each[T]) Broadcast(from AnyConn, f func(*T)) (err error) {
	s := from.socket()
	if s == nil {
		return ErrClosed
	}
	s.loop.refuseStranger()
	if s.extra().broadcasts == maxBroadcasts {
		return ErrFull
	}
	s.rare.broadcasts++
	s.holds |= holdBroadcast
	var ran atomic.Int32
	done := func() {
		if int(ran.Add(1)) == e.Len() {
			s.loop.tell(s.endBroadcast)
		}
	}
	for i, l := range e.l.server.workers {
		run := func() {
			defer done()
			f(e.l.values[i])
		}
		if refused := l.post(task{run: run, counted: true}, false); refused != nil {
			err = refused
			done()
		}
	}
	return err
}

func (s *Socket) endBroadcast() {
	if s.rare.broadcasts--; s.rare.broadcasts == 0 && !s.is(closing) {
		s.listenAgain(holdBroadcast)
	}
}
