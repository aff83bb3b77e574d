package conn

// A Carried is a Channel with no socket of its own, as a stream of HTTP/2 is. It is a
// connection to its handlers, to the budget and to a shutdown, but is not counted as one.
type Carried interface {
	evictable
	// Carrier returns the transport that has the socket.
	Carrier() *Transport
}

// carriedFD is the descriptor of a Carried.
const carriedFD = -2

// noScope stands in for the handlers of a Carried that has none yet. Nothing changes it.
var noScope Scope

// Carry puts the transport that c embeds on the loop of its carrier.
func (t *Transport) Carry(c Carried) {
	carrier := c.Carrier()
	if t.Place == nil { // or it is recycled, and the context of an earlier request may be reading this
		t.Place, t.channel, t.scope, t.fd = carrier.Place, c, &noScope, carriedFD
	}
	t.Local = carrier.Local
	t.token = t.Loop.Register(c)
}

// Attach gives a Carried its handlers.
func (t *Transport) Attach(s *Scope) {
	t.scope = s
	if s.transport == nil { // as above
		s.transport = t
	}
}

// Recycle takes a Carried off its loop, to be given to Carry again, and returns its scope, which is still
// open. If anything is left of the last request, or may yet come for it, it returns nil and does nothing.
func (t *Transport) Recycle() *Scope {
	s := t.scope
	switch a := s.arranged; {
	case t.extras != nil || t.Out != nil || t.life != live || t.pressure != writable || t.in.Len() > 0:
		return nil
	case s.state != serving || s.holds != 0 || s.WritesShut() || s.refs.Load() != 0 || s.Busy() || s.Cause() != nil || s.Warned():
		return nil
	case a != nil && (len(a.timers) > 0 || a.idle != nil || a.kept != 0):
		return nil
	}
	t.scope, t.Undecoded, t.due = &noScope, false, false
	t.vacate()
	return s
}

func (t *Transport) vacate() {
	t.dropInput()
	t.recount()
	t.Loop.Deregister(t.token)
}

// Channel returns what embeds t.
func (t *Transport) Channel() Channel { return t.channel }

// Socket returns t, or its carrier.
func (t *Transport) Socket() *Transport {
	if t.fd == carriedFD {
		return t.channel.(Carried).Carrier()
	}
	return t
}

// Stash adds to the input of a Carried.
func (t *Transport) Stash(data []byte) {
	t.in = t.Worker.Buffers.Append(t.in, data, t.Site.MaxReadBuffer)
	t.Undecoded = true
}

// DecodeStash hands that input to the pipeline, even if it is empty.
func (t *Transport) DecodeStash() {
	if t.in.Len() == 0 {
		_, _ = t.scope.Feed(nil) // which has dealt with the error
	} else {
		n, _ := t.decode(t.in.Bytes())
		t.in.Advance(n)
	}
	if t.in != nil && !t.scope.Working() { // a job may have its message there
		t.in = t.Worker.Buffers.Trim(t.in)
	}
}

// NoteDeparture ends the contexts of a Carried whose peer wants no more, and leaves it open.
func (t *Transport) NoteDeparture() { t.noteHangup() }

// Dismiss ends a Carried that its peer has given up, so that what is discarded is no loss.
func (t *Transport) Dismiss(cause error) {
	t.hungUp, t.reset = true, true
	if t.Out != nil {
		t.Out.Clear()
	}
	if t.scope != &noScope {
		t.scope.Close(cause)
		t.End()
		return
	}
	t.life = gone
	t.vacate()
}

// Spare returns how much more leaves the budget far from its limit. It may be negative.
func (b *Budget) Spare() int64 { return b.level(levelRelieved) - b.counted.Load() }

// Promise changes how much the peer of a Carried may send whatever holds it, and returns as much of the
// new amount as there is room for. A socket needs none, since its input can wait in the kernel.
func (b *Budget) Promise(from, to int) int {
	if over := b.promised.Add(int64(to-from)) - b.level(levelPromised); over > 0 && to > from {
		refused := min(over, int64(to-from))
		b.promised.Add(-refused)
		return to - int(refused)
	}
	return to
}

// Rationed reports whether memory is so short that the budget will hold t before it holds much.
func (t *Transport) Rationed() bool { return t.Site.Budget.boundFor(levelShort, 0) && !t.hasPass() }
