package conn

import "math/bits"

// A Hold is a reason not to decode. Each has one owner, and only that releases it.
type Hold uint16

// The holds, with their owners.
const (
	HoldPause      Hold = 1 << iota // the handlers after the codec; see pauses
	HoldCodecPause                  // the codec
	HoldAwait                       // the awaited request
	HoldRequests                    // those that are open, at in_flight
	HoldBroadcast                   // the broadcasts that some loop has yet to run
	HoldMemory                      // the budget
	HoldPressure                    // the output, above its high watermark
	HoldConnect                     // a dial or a handshake
	HoldSwitch                      // the next scope
	HoldClose                       // the close, for good
	HoldTap                         // a Tap, to end the decode loop after one message

	// HoldsOfServer keep back a peer that has done nothing to cause them.
	HoldsOfServer = HoldPause | HoldCodecPause | HoldAwait | HoldRequests | HoldBroadcast | HoldMemory
)

// Held reports whether there is any hold.
func (s *Scope) Held() bool { return s.holds != 0 }

// HeldBy reports whether there is one of the holds h.
func (s *Scope) HeldBy(h Hold) bool { return s.holds&h != 0 }

// Hold stops the decoding after the message in hand.
func (s *Scope) Hold(h Hold) { s.holds |= h }

// Release ends a hold. After one of the server's, the peer's silence counts from
// now, since it could not be heard meanwhile.
func (s *Scope) Release(h Hold) {
	if !s.HeldBy(h) {
		return
	}
	s.holds &^= h
	if h&HoldsOfServer != 0 {
		s.NoteTraffic(EventReadIdle)
	}
	s.Wake()
}

// Pause takes HoldPause or HoldCodecPause for the running handler.
func (s *Scope) Pause(h Hold) {
	if s.Closing() {
		return
	}
	s.transport.Loop.RefuseStranger()
	s.Hold(h)
	if s.Draining() { // TasksDone may have shut out the Ref that is to resume it
		s.refs.And(^uint32(refClosed))
	}
	if h == HoldPause {
		s.arrange().pauses.handlers |= pauseBit(s.origin)
	}
}

// Resume undoes Pause.
func (s *Scope) Resume(h Hold) {
	if s.Closing() {
		return
	}
	s.transport.Loop.RefuseStranger()
	if h == HoldPause && s.HeldBy(h) {
		s.arranged.pauses.resume(pauseBit(s.origin))
		if s.arranged.pauses.handlers != 0 {
			return
		}
	}
	s.Release(h)
}

// pauses are the owners of HoldPause. Handlers that write the same type have equal
// Conns, so they are told apart by whose callback is running.
type pauses struct {
	handlers uint32 // a bit for each that has paused
	unowned  uint8  // Resumes that came from none of those, such as through a Ref
}

// outsider is the bit of a call from outside the connection's own callbacks.
const outsider = 1

func pauseBit(origin uint16) uint32 { return 1 << min(origin, 31) }

// resume ends the caller's own pause. For a caller that has none it ends one
// other, whichever turns out to be left, so that no order of calls can strand one.
func (p *pauses) resume(caller uint32) {
	if p.handlers&caller&^outsider == 0 {
		p.unowned++
	}
	p.handlers &^= caller | outsider
	if bits.OnesCount32(p.handlers) <= int(p.unowned) {
		p.handlers, p.unowned = 0, 0
	}
}
