package loop

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/meter"
)

// This file is what happens when the runtime discards input that has arrived or
// output that was written. The peer gets a reset, where a FIN would say that all
// went well, and the operator gets a log line and a metric.

// A loss is what one connection has discarded.
type loss struct {
	cause         error
	input, output int  // bytes
	work          bool // see hasWork
}

// lose returns the socket's loss, which keeps its first cause.
func (s *Socket) lose(cause error) *loss {
	r := s.extra()
	if r.loss == nil {
		r.loss = new(loss)
	}
	r.loss.cause = cmp.Or(r.loss.cause, cause)
	return r.loss
}

// loseAll notes what an abort discards. The buffered input is added at the
// end, since a decode may be in the midst of it.
func (s *Socket) loseAll(cause error) {
	lost, kernel := s.lose(cause), s.loop.kernel
	lost.output += s.out.len()
	lost.work = lost.work || s.hasWork()
	switch {
	case s.is(datagram):
		lost.input += s.rare.datagrams.undecoded() + s.discardDatagrams()
	case s.fd >= 0 && !s.is(handshaking):
		lost.input += kernel.Unread(int(s.fd))
		if s.is(wrote) && !byNetwork(lost.cause) { // a peer that resets may have read what it has not acknowledged
			lost.output += kernel.Unsent(int(s.fd))
		}
	}
}

// hasWork reports whether a close would cut short blocking work, or a Ref's task.
func (s *Socket) hasWork() bool {
	return s.heldBy(holdAwait) || s.hasErrands() || s.refs.has(refTasks) && !s.refs.has(refClosed)
}

func (s *Socket) loseLeftovers() {
	if s.rare != nil && s.rare.loss != nil {
		s.rare.loss.input += s.in.len()
	}
}

// unanswered reports whether the peer has nothing but the close to go by.
func (s *Socket) unanswered() bool {
	switch {
	case s.is(parting):
		return false
	case s.is(secured):
		return !s.rare.tunnel.spoke && s.out.len() == s.rare.tunnel.sealed
	}
	return !s.is(wrote) && s.out.len() == 0
}

// oneWay reports whether the peer is known to expect no replies.
func (s *Socket) oneWay() bool { return s.site.oneWay || s.is(decoded) && s.unanswered() }

// force is a close that no handler has asked for or explained to the peer.
func (s *Socket) force(cause error) {
	if !s.is(closing) {
		if s.hasWork() && !s.is(datagram) {
			s.flags |= resetPeer
			s.lose(cause).work = true
		}
		s.close(cause)
		s.flags |= forced
	}
}

// checkLoss follows a forced close, once the decode has ended.
func (s *Socket) checkLoss() {
	check := s.is(forced) && !s.is(ended|datagram) && s.fd >= 0
	s.flags &^= forced
	if !check {
		return
	}
	if unread := s.loop.kernel.Unread(int(s.fd)); unread > 0 || s.midInput() {
		s.flags |= resetPeer
		s.lose(cmp.Or(s.extra().cause, s.drainCause())).input += unread
	}
}

// drainCause is why a socket closes without an error of its own.
func (s *Socket) drainCause() error {
	if s.is(warned) {
		return ErrShutdown
	}
	return ErrClosed
}

func (s *Socket) reportLoss() {
	if s.rare == nil || s.rare.loss == nil {
		return
	}
	lost := *s.rare.loss
	s.rare.loss = nil
	if lost.input == 0 && lost.output == 0 && !lost.work {
		return
	}
	lost.cause = cmp.Or(lost.cause, s.rare.cause, ErrClosed)
	s.countLoss(lost.input, lost.output)
	attrs := append(s.identity(sender{}), slog.Int("input_bytes", lost.input), slog.Int("output_bytes", lost.output))
	if lost.work {
		attrs = append(attrs, slog.Bool("work_canceled", true))
	}
	attrs = append(attrs, slog.String("error", fmt.Sprint(lost.cause)))
	level := slog.LevelWarn
	if byNetwork(lost.cause) { // peers leave all the time
		level = slog.LevelInfo
	}
	s.loop.logLimited(&s.loop.lossLog, level, "discarded data", attrs)
}

// byNetwork reports whether a cause is a failed read or write of the connection's own.
func byNetwork(cause error) bool {
	_, ok := cause.(*os.SyscallError) //nolint:errorlint // a wrapped one is a handler's, about something else
	return ok
}

func (s *Socket) countLoss(input, output int) {
	s.loop.count(s.site, meter.Discards, 1)
	s.loop.count(s.site, meter.InputDiscarded, input)
	s.loop.count(s.site, meter.OutputDiscarded, output)
}

// losses sums what the end of a shutdown has discarded, on all the loops.
type losses struct{ connections, input, output, work atomic.Int64 }

// add counts a socket that has just been aborted. It does not wait for
// reportLoss, which work that ignores its context would put off.
func (t *losses) add(s *Socket) {
	lost := s.rare.loss
	t.connections.Add(1)
	t.input.Add(int64(lost.input + s.in.len()))
	t.output.Add(int64(lost.output))
	if lost.work {
		t.work.Add(1)
	}
}

func (t *losses) String() string {
	return fmt.Sprintf("aborted %d connections, with %d bytes of input unhandled, %d bytes of output unsent and %d calls unfinished",
		t.connections.Load(), t.input.Load(), t.output.Load(), t.work.Load())
}

// Discard adds n bytes of input to what is logged and counted as discarded when c
// closes, with the input that is left then. It is for a built-in codec that has
// told its peer so.
func Discard[Out any](c Conn[Out], n int, cause error) {
	if !c.s.closed() {
		c.s.lose(cause).input += n
	}
}
