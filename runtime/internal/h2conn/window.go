package h2conn

import (
	"time"

	"github.com/loopgen/loopgen/runtime/internal/h2wire"
)

const (
	// largestWindow is what a stream's window grows to while its body is being read. It is
	// enough for 10 MB a second at a round trip of 100 ms.
	largestWindow = 1 << 20
	// smallestWindow is for when memory is short.
	smallestWindow = 16 << 10
	// slowSender is how long a client must take over a grant for the usual window to be enough. So
	// streams that trickle for days leave the budget's promises to those that need them.
	slowSender = 2 * time.Second
)

// grant lets the client send more of the body. A window cannot be taken back when memory
// runs short, so one above the usual has to be promised by the budget.
func (s *Stream) grant() {
	c, room := s.session, h2wire.StreamWindow
	eager := c.now()-s.granted < slowSender || s.wire.Granted() == 0
	if wish := min(8*int(s.received), largestWindow); wish > room && eager && s.Site.Budget.Spare() >= 0 {
		room += s.promise(max(wish, s.wire.Granted()))
	} else if s.Rationed() {
		room = smallestWindow
	}
	if more := s.wire.Grant(room); more > 0 && s.writes() {
		s.granted = c.now()
		c.commit(c.wire.AppendGrant(c.scope.Buffer(), &s.wire, more))
	}
}

// promise asks for a window, and returns how much above the usual the stream may have.
func (s *Stream) promise(window int) int {
	if s.wire.InputEnded() {
		window = 0
	}
	s.promised = int32(s.Site.Budget.Promise(int(s.promised), max(window-h2wire.StreamWindow, 0)))
	return int(s.promised)
}
