package loop

import "time"

// A Conn is a handler's handle on a connection, to which it writes values of
// type Out. Use it on the connection's loop, from any callback there; other
// loops and goroutines use its [Conn.Ref]. A use from those is a data race, and
// panics where it is noticed.
//
// A Conn is comparable and can be stored. After the close its methods do
// nothing, or return [ErrClosed], and its accessors still work. None of them
// runs a callback before it returns.
//
// On a UDP listener a Conn stands for one sender. The socket is every sender's,
// so Pause and Await hold them all, Abort and CloseWrite do nothing, and Close and
// Finish do nothing before OnShutdown.
type Conn[Out any] struct {
	s      *Socket
	w      Writer[Out]
	sender sender
}

// Write encodes msg before it returns, so msg may be borrowed. The bytes are
// sent by the end of the turn. Output past max_write_buffer aborts the
// connection with [ErrWriteOverflow].
func (c Conn[Out]) Write(msg Out) error {
	if c.s == nil || c.s.is(writeClosed|datagram) {
		if !c.s.address(c.sender) {
			return ErrClosed
		}
	}
	err := c.w.Write(msg)
	if err != nil && isDrop(err) {
		return nil
	}
	return err
}

// address reports whether the socket takes a datagram, and notes whom it is for.
func (s *Socket) address(to sender) bool {
	if s == nil || s.is(writeClosed) {
		return false
	}
	s.rare.datagrams.to = to
	return true
}

// Writable reports whether the peer is keeping up. It turns false above the
// high watermark, and true again, with OnWritable, below the low one.
func (c Conn[Out]) Writable() bool { return c.s != nil && !c.s.is(unwritable|writeClosed|broken) }

// Unsent returns the bytes of output that the system has yet to take.
func (c Conn[Out]) Unsent() int {
	if c.s == nil {
		return 0
	}
	return c.s.out.len()
}

// Held reports whether a Pause, an Await or a Broadcast is keeping messages back.
// For backpressure, which does so too, see [Conn.Writable].
func (c Conn[Out]) Held() bool { return !c.s.closed() && c.s.heldBy(holdsOfHandlers) }

// Draining reports whether the server has been asked to stop. It is true through
// the drain delay, ahead of OnShutdown, so a protocol can send its peers elsewhere.
func (c Conn[Out]) Draining() bool { return c.s != nil && c.s.loop.phase != serving }

// CloseWrite sends what was written and then a FIN. Messages still arrive, and
// the connection closes when they end.
func (c Conn[Out]) CloseWrite() error {
	if c.s.closed() {
		return ErrClosed
	}
	if !c.s.shared() {
		c.s.loop.refuseStranger()
		c.s.flags |= writeClosed
		c.s.schedule()
	}
	return nil
}

// Close sends what was written and closes; OnClose is given cause. It gives up
// if the peer takes nothing for close_timeout.
func (c Conn[Out]) Close(cause error) {
	switch {
	case c.s.closed():
	case c.s.shared():
		c.Finish()
	default:
		c.s.loop.refuseStranger()
		c.s.close(cause)
	}
}

// Abort discards the unsent output and resets the connection; OnClose is given
// cause. It also cuts short a Close that is still sending.
func (c Conn[Out]) Abort(cause error) {
	if c.s != nil && !c.s.shared() && !c.s.is(lingering|ended) {
		c.s.loop.refuseStranger()
		c.s.abort(cause)
	}
}

// Loop returns the loop that serves the connection.
func (c Conn[Out]) Loop() Loop {
	c.s.refs.noteTaken() // since Execute is a way back to c
	return Loop{c.s.loop}
}

// Now returns the time, read once a turn: it is far cheaper than time.Now, and
// behind it by as long as the turn has taken.
func (c Conn[Out]) Now() time.Time {
	l := c.s.loop
	if l.wallAt != l.now+1 { // the 1 tells the first turn from none
		l.wall, l.wallAt = time.Now(), l.now+1
	}
	return l.wall
}

// Report logs an error with the connection's listener and peer. It shares the
// loop's limit of ten a second, so no peer can flood the log through it.
func (c Conn[Out]) Report(msg string, err error) { c.s.report(msg, err) }
