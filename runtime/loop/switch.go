package loop

import "errors"

// An AnyConn is a [Conn], whatever it writes.
type AnyConn interface{ socket() *Socket }

func (c Conn[Out]) socket() *Socket { return c.s }

// A Switcher moves connections to one of a listener's upgrades: the one whose
// last handler is an H.
type Switcher[H any] struct {
	build func(Loop, H) (*Socket, error)
}

// NewSwitcher is for generated code.
func NewSwitcher[H any](build func(Loop, H) (*Socket, error)) Switcher[H] { return Switcher[H]{build} }

var (
	errSwitching    = errors.New("loop: the connection is already switching")
	errCannotSwitch = errors.New("loop: only a connection that a listener accepted can switch")
)

// Switch gives c a new pipeline, with h as its last handler. Call it on c's loop.
//
// It takes effect after the current callback, and after an Await that is under
// way; what is written until then is sent first. The old handlers then get
// OnClose with [ErrSwitched], and their handles and timers die. The new ones get
// OnOpen and the unread bytes, or only OnClose if the connection closes first.
func (w Switcher[H]) Switch(c AnyConn, h H) error {
	s := c.socket()
	switch {
	case s.closed():
		return ErrClosed
	case s.is(datagram) || s.site.dials():
		return errCannotSwitch
	case s.heldBy(holdSwitch):
		return errSwitching
	}
	next, err := w.build(Loop{s.loop}, h)
	if err != nil {
		return err
	}
	s.extra().next = next
	s.holds |= holdSwitch
	s.schedule()
	return nil
}

// succeed takes from old what a connection's handles can ask for.
func (s *Socket) succeed(old *Socket) {
	s.loop, s.site, s.room, s.fd = old.loop, old.site, old.room, -1
	s.remote, s.local = old.remote, old.local
	if r := old.rare; r.tunnel != nil || r.cause != nil || old.is(blocked) {
		s.rare = &rare{tunnel: r.tunnel, cause: r.cause, loss: r.loss, blockedAt: r.blockedAt}
	}
	s.flags = old.flags & established
	old.rare.next = nil
}

// switchOver hands the descriptor and the buffers to the next pipeline's socket,
// and closes this one, which leaves its handles as harmless as any stale ones.
func (s *Socket) switchOver() {
	next := s.rare.next
	next.succeed(s)
	next.flags = s.flags&^(due|inputEnded|warned|draining|flushingTasks|sheds|stageHasRef) | backlog
	next.holds = s.holds & (holdPressure | holdStep)
	next.token, next.watched, next.born = s.token, s.watched, s.born
	next.fd, s.fd = s.fd, -1
	next.in, s.in = s.in, buffer{}
	next.out, s.out = s.out, buffer{}
	s.loop.channels[s.token] = next

	s.rare.cause, s.rare.loss = nil, nil
	s.flags = s.flags&^(secured|unwritable) | ended | finished
	s.close(ErrSwitched)
	s.finish()

	if next.is(broken) {
		next.startWatchdog()
	}
	next.schedule()
	next.opened()
}

// abandonSwitch closes the handlers that never got the connection.
func (s *Socket) abandonSwitch() {
	next := s.rare.next
	next.succeed(s)
	next.flags |= closing | writeClosed | ended
	next.refs.Or(refClosed)
	next.notify()
}
