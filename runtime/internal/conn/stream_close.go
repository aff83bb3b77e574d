package conn

import (
	"cmp"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// Abort implements Channel.
func (s *Stream) Abort(cause error) {
	if s.life != live {
		s.End()
		return
	}
	lost := s.Abandon(cause)
	if s.fd < 0 || s.Stage != Connected {
		return
	}
	lost.Input += s.Unread()
	if s.wrote && !IsNetworkError(lost.cause) { // a peer that resets may have read what it has not acknowledged
		lost.Output += s.Loop.Kernel.Unsent(s.FD())
	}
}

// Fail implements Channel.
func (s *Stream) Fail(err error, explained, undecodable bool) {
	switch {
	case explained || s.scope.Closing():
		s.scope.Close(err)
	case undecodable && !s.Site.OneWay && (!s.decoded || !s.unanswered()):
		s.Lose(err) // the peer can tell by the reply that does not come
		s.scope.Close(err)
	default:
		s.force(err)
		if s.decoded && s.unanswered() {
			s.reset = true
			s.Lose(err)
		}
	}
}

// unanswered reports whether the peer has nothing but the close to go by.
func (s *Stream) unanswered() bool { return !s.answered && s.Out.Len() == 0 && !s.scope.owesFarewell() }

// CloseIdle lets a handler that is streaming from OnWritable reach its end, since
// a clean close would pass off a part for the whole.
func (s *Stream) CloseIdle() {
	switch {
	case !s.Unwritable():
		s.force(ErrIdle)
	case !s.scope.Draining():
		s.scope.SetCause(ErrIdle)
		s.scope.Drain()
	}
}

// force is a close that no handler has asked for or explained to the peer.
func (s *Stream) force(cause error) {
	if s.scope.Unfinished() {
		s.reset = true
		s.Lose(cause).work = true
	}
	s.scope.Close(cause)
	s.forced = true
}

// checkLoss follows a forced close, once the decode has ended.
func (s *Stream) checkLoss() {
	forced := s.forced
	s.forced = false
	if !forced || s.Ended() || s.fd < 0 {
		return
	}
	if unread := s.Unread(); unread > 0 || s.midInput() {
		cause := executor.ErrClosed
		if s.scope.Warned() {
			cause = ErrShutdown
		}
		s.reset = true
		s.Lose(cmp.Or(s.scope.Cause(), cause)).Input += unread
	}
}

func (s *Stream) sayFarewell() {
	if !s.scope.owesFarewell() {
		return
	}
	farewell := s.scope.arranged.farewell
	s.scope.arranged.farewell = nil
	if s.Ended() {
		return
	}
	err := executor.Try(func() error {
		if b := farewell(s.scope.Buffer(), s.scope.Cause()); len(b) > len(s.Out.Tail) {
			s.Out.Commit(b)
			s.forced, s.MidMessage = false, true // the peer is told in its own protocol
		}
		return nil
	})
	if err != nil {
		s.scope.Report("farewell panicked", err)
	}
}

// BeginDrain implements Channel.
func (s *Stream) BeginDrain() {
	if n := s.Unread(); n > 0 {
		s.extra().toDrain = n
	}
}

// drained reports whether all that had arrived before the drain is handled. A
// handler that has paused, or has filled the output, may be in mid-reply, and a
// close would pass that off as a whole one.
func (s *Stream) drained() bool {
	switch {
	case s.scope.HeldBy(HoldsOfServer|HoldSwitch) || s.Unwritable() || s.scope.Owes():
		return false
	case s.extras != nil && s.extras.toDrain > 0 && s.input == inputOpen || s.Undecoded && s.in.Len() > 0:
		return false
	}
	// A peer that gets no replies could not tell where a shutdown had cut its input,
	// so that waits for it to pause.
	return !s.scope.Warned() || s.Unread() == 0 || !s.unanswered()
}

// advanceDrain closes a draining stream that has drained.
func (s *Stream) advanceDrain() {
	switch scope := s.scope; {
	case !s.drained():
		if s.Unwritable() && s.Stage == Connected {
			s.startWatchdog()
		}
	case !scope.TasksDone():
	case s.input == inputOpen && (scope.Warned() || scope.Cause() != nil):
		s.force(nil)
	default:
		scope.Close(nil)
	}
}

// windDown takes the next steps towards the end of the connection.
func (s *Stream) windDown() {
	scope := s.scope
	if scope.Draining() {
		s.advanceDrain()
	}
	if scope.WritesShut() && s.input == inputEnded && !scope.Owes() {
		scope.Close(nil)
	}
	switch {
	case s.Ended() || s.forced || scope.owesFarewell() || !scope.WritesShut():
	case s.Stage != Connected:
		if scope.Closing() && s.Unsent() == 0 {
			s.life = ending
		}
	case s.Unsent() > 0:
		if scope.Closing() {
			s.startWatchdog()
		}
	case s.layerIs(LayerEstablished) && s.Flow != Broken:
		s.BeginOutput() // for the layer's last word
	case !scope.Closing():
		s.sendFIN()
	case !s.mustLinger():
		s.life = ending
	case s.life == live:
		s.life = lingering
		s.sendFIN()
		s.startWatchdog()
	}
	if s.life != live {
		s.retire()
	}
}

func (s *Stream) sendFIN() {
	if !s.finSent && !s.reset {
		s.finSent = true
		_ = s.Loop.Kernel.CloseWrite(s.FD()) // fails after a reset, which the poller reports
	}
}

// mustLinger reports whether closing now could destroy output. Input that meets
// a closed socket is answered with a reset, and that discards what the peer has
// not yet received, or on some systems not yet read.
func (s *Stream) mustLinger() bool {
	switch linger := s.Site.Linger; {
	case s.Flow == Broken || !s.wrote || linger != nil && *linger == 0:
		return false
	case s.reset: // which has to follow the output
		return s.Undelivered() > 0
	case s.input != inputOpen:
		return false
	case s.life == lingering:
		return true
	}
	s.MidMessage = s.MidMessage || s.midInput() || s.Unread() > 0
	return s.MidMessage || s.Undelivered() > 0
}

// midInput reports whether input has been read that no codec has taken.
func (s *Stream) midInput() bool { return s.in.Len() > 0 || s.Layer() != nil && s.Layer().MidRecord() }
