package h2conn

import (
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// turns is a queue of streams.
type turns struct{ first, last *Stream }

func (q *turns) push(s *Stream) {
	if q.last == nil {
		q.first = s
	} else {
		q.last.next = s
	}
	q.last, s.queued = s, true
}

// remove does nothing unless s is in the queue.
func (q *turns) remove(s *Stream) {
	if !s.queued {
		return
	}
	var before *Stream
	link := &q.first
	for *link != s {
		before, link = *link, &(*link).next
	}
	*link, s.next, s.queued = s.next, nil, false
	if q.last == s {
		q.last = before
	}
}

// maySend reports whether the connection will take data.
func (c *session) maySend() bool { return c.scope.Writable() && c.wire.Window() > 0 }

// takeTurns sends a frame for each stream in turn, until the connection takes no more. So
// whenever it would, no stream is in the queue.
func (c *session) takeTurns() {
	for c.sending.first != nil && c.maySend() {
		s := c.sending.first
		c.sending.remove(s)
		s.sendQueued()
		s.queue()
	}
}

// queue gives a stream a turn, if it has output and a window for it.
func (s *Stream) queue() {
	if c := s.session; !s.queued && !s.Ended() && s.Unsent() > 0 && c.wire.StreamWindow(&s.wire) > 0 {
		c.sending.push(s)
	}
}

func (s *Stream) window() int {
	return min(s.session.wire.Window(), s.session.wire.StreamWindow(&s.wire))
}

// Flush implements conn.Channel.
func (s *Stream) Flush() {
	s.queue()
	if c := s.session; s.queued && !c.due { // or it would fill the socket before the streams that wait have started
		c.takeTurns()
	}
	if s.Out != nil {
		s.EndFlush()
	}
}

// sendQueued sends a frame from the stream's own output.
func (s *Stream) sendQueued() {
	out := s.Out
	data := out.Front()
	n := min(len(data), h2wire.MaxFrame, s.window())
	if n <= 0 { // a setting has taken its window
		return
	}
	last := n == out.Len() && s.ending != nil
	s.sendFrame(data[:n], last && len(*s.ending) == 0)
	if s.Ended() {
		return
	}
	out.Advance(n)
	if last {
		s.sendEnd(*s.ending)
	}
	if left := out.Len(); s.Flow == conn.Blocked && (left == 0 || s.Unwritable() && left < s.Site.LowWatermark) {
		s.Flow = conn.Flowing
		s.Wake()
	} else if s.Flow == conn.Blocked {
		s.Rest(false) // for the budget
	}
}

func (s *Stream) sendFrame(data []byte, end bool) {
	c := s.session
	s.NoteMoved()
	s.Scope().NoteTraffic(conn.EventWriteIdle)
	c.commit(c.wire.AppendData(c.scope.Buffer(), &s.wire, data, end))
}

// sendEnd follows the last of the data, which may have ended the response already.
func (s *Stream) sendEnd(trailers []httpmsg.Field) {
	if c := s.session; !s.wire.OutputEnded() && s.writes() {
		c.commit(c.wire.AppendEnd(c.scope.Buffer(), &s.wire, trailers))
	}
	s.reset(h2wire.NoError)
}

// send sends what it can of a part of the body, and appends the rest to dst, which is the
// stream's Buffer.
func (s *Stream) send(dst, data []byte, last bool, trailers []httpmsg.Field) []byte {
	c, backedUp := s.session, s.Unsent() > 0
	for len(data) > 0 && !backedUp && c.sending.first == nil && c.scope.Writable() && s.window() > 0 {
		n := min(len(data), h2wire.MaxFrame, s.window())
		s.sendFrame(data[:n], n == len(data) && last && len(trailers) == 0)
		data = data[n:]
	}
	switch {
	case len(data) > 0 && !backedUp:
		s.NoteMoved() // the client has had nothing to take until now
	case last && !backedUp:
		s.sendEnd(trailers)
		return dst
	}
	if last {
		s.ending = new(slices.Clone(trailers))
	}
	return append(dst, data...)
}
