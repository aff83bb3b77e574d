package h2conn

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A stream and its pipeline are most of the garbage of a small call of gRPC. If no handler of the
// user's has seen the call, nobody can have a handle on them. They then stay open and serve
// another call, on any connection of the loop, as a connection of HTTP/1 serves its next request.

// maxSpare is how many of them a listener keeps on each loop.
const maxSpare = 256

// keepAsSpare follows the response, and reports whether the stream has left its session for that.
func (s *Stream) keepAsSpare() bool {
	if len(s.Spare) >= maxSpare || !s.wire.Closed() || s.Worker.Phase != executor.Serving {
		return false
	}
	if s.handlers = s.Recycle(); s.handlers == nil {
		return false
	}
	c := s.session
	s.life, s.session = released, nil
	s.Spare = append(s.Spare, s)
	c.release(s)
	return true
}

// takeSpare returns nil if there is none.
func takeSpare(p *conn.Place) *Stream {
	last := len(p.Spare) - 1
	if last < 0 {
		return nil
	}
	s := p.Spare[last].(*Stream)
	p.Spare[last], p.Spare = nil, p.Spare[:last]
	s.request = request{}
	return s
}

// reopen is in place of a new pipeline and its OnOpen.
func (s *Stream) reopen() {
	s.state.Reopen()
	*s.state.Head() = s.head
	s.Shutdown(s.Worker.Phase)
}
