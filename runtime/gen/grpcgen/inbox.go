package grpcgen

import (
	"github.com/loopgen/loopgen/runtime/internal/kept"
)

// readAhead is how much may wait for a service that is not receiving, before flow control
// stops the client. What one read brings can come on top.
const readAhead = 32 << 10

// An inbox is what has arrived on a stream, and the service has yet to take.
type inbox struct {
	arrived  *buffer
	whole    int  // how much of that is whole messages
	lent     int  // the memory of the batch that the service has
	complete bool // no more will come, or the next message is over the limit
	flowing  bool // more will come without asking
	wanted   bool // the loop is to ask
	waiting  bool // the service is, for a message
}

func (in *inbox) add(data []byte, limit int, spare int64) {
	if in.whole == 0 {
		in.arrived = in.arrived.withPart(data, announced(in.arrived.bytes()), spare)
	} else {
		in.arrived = in.arrived.with(data)
	}
	for {
		rest := in.arrived.bytes()[in.whole:]
		size := announced(rest)
		if size > int64(limit) {
			in.complete = true
			return
		}
		if size < 0 || size > int64(len(rest)-prefixSize) {
			return
		}
		in.whole += prefixSize + int(size)
	}
}

// take removes the whole messages, or else all that there is.
func (in *inbox) take() *buffer {
	taken := in.arrived
	in.arrived = nil
	if in.whole > 0 {
		in.arrived, taken.data = in.arrived.with(taken.data[in.whole:]), taken.data[:in.whole]
	}
	in.whole, in.lent = 0, taken.memory()
	return taken
}

func (in *inbox) discard() {
	in.arrived.free()
	in.arrived, in.whole = nil, 0
}

// hasRoom lets a large message arrive only while the service waits for it.
func (in *inbox) hasRoom() bool {
	return !in.complete && (in.arrived.size() < readAhead || in.whole == 0 && in.waiting)
}

func (s *stream) Body(data []byte, last bool) (more bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := &s.in
	if s.phase != running || in.complete {
		return false, nil
	}
	in.complete = last
	in.add(data, s.method.maxMessage, s.spare())
	in.flowing = in.hasRoom()
	s.recount()
	if in.waiting && (in.whole > 0 || in.complete) {
		s.changed.Broadcast()
	}
	return in.flowing, nil
}

// nextMessage waits for one, which is valid until the next call or returnBatch.
func (s *stream) nextMessage() (m message, err error) {
	s.returnBatch()
	if !s.fillBatch() {
		return m, s.gone()
	}
	m, s.unread, err = cutMessage(s.unread, s.method.maxMessage)
	return m, err
}

// fillBatch reports whether the call goes on. The batch is then empty only at the end of the input.
func (s *stream) fillBatch() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := &s.in
	if len(s.unread) > 0 {
		return s.phase == running
	}
	for s.phase == running && in.whole == 0 && !in.complete {
		in.waiting = true
		s.askForMore()
		s.changed.Wait()
	}
	in.waiting = false
	if s.phase != running {
		return false
	}
	s.batch = in.take()
	s.unread = s.batch.bytes()
	s.askForMore()
	return true
}

func (s *stream) askForMore() {
	if in := &s.in; !in.flowing && in.hasRoom() {
		in.flowing, in.wanted = true, true
		s.task.Wake()
	}
}

// returnBatch lets go of one that has been read, since the service may not receive again for long.
func (s *stream) returnBatch() {
	if s.batch == nil || len(s.unread) > 0 {
		return
	}
	counted := s.batch.memory() > kept.Small
	s.batch.free()
	s.batch, s.unread = nil, nil
	s.mu.Lock()
	s.in.lent = 0
	s.mu.Unlock()
	if counted {
		s.task.Wake()
	}
}
