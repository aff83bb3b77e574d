package loop

import "math/bits"

// Pause stops messages, even those that have arrived already, until Resume.
//
// If several handlers pause in their own callbacks, it takes as many Resumes, from
// anywhere. A codec's pause and those of the other handlers cannot end each other.
func (c Conn[Out]) Pause() {
	if c.s.closed() {
		return
	}
	c.s.loop.refuseStranger()
	c.s.holds |= holdPause
	if c.s.is(draining) { // tasksDone may have shut out the Ref that is to resume it
		c.s.refs.And(^uint32(refClosed))
	}
	if p := &c.s.plan().pauses; c.ofCodec() {
		p.codec = true
	} else {
		p.handlers |= pauseBit(c.s.origin)
	}
}

// Resume undoes Pause. Messages come again unless another hold is left.
func (c Conn[Out]) Resume() {
	if c.s.closed() {
		return
	}
	c.s.loop.refuseStranger()
	if !c.s.heldBy(holdPause) {
		return
	}
	p := &c.s.plans.pauses
	if c.ofCodec() {
		p.codec = false
	} else {
		p.resume(pauseBit(c.s.origin))
	}
	if !p.codec && p.handlers == 0 {
		c.s.listenAgain(holdPause)
	}
}

// A CodecWriter is the Writer that only a codec's Conn has. It is for generated code.
type CodecWriter interface{ OfCodec() }

func (c Conn[Out]) ofCodec() bool {
	_, ok := c.w.(CodecWriter)
	return ok
}

// pauses are the owners of a socket's holdPause. Handlers that write the same type
// have equal Conns, so they are told apart by whose callback is running.
type pauses struct {
	handlers uint32 // a bit for each that has paused
	unowned  uint8  // Resumes that came from none of those, such as through a Ref
	codec    bool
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
