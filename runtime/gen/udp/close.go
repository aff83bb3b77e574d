package udp

import (
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

const (
	// maxDrained bounds the datagrams that a socket still takes in once a drain begins.
	maxDrained = 1 << 16
	// finishPoll is how often a listener looks whether a reply can still come.
	finishPoll = 50 * time.Millisecond
)

var errUnfinished = errors.New("call Finish once no reply is owed, or the shutdown takes its whole timeout")

// Grant lets no one sender's handler close a listener, until the shutdown.
func (s *Socket) Grant(r conn.Ending, cause error) {
	switch {
	case !s.Site.Shared:
		s.Transport.Grant(r, cause)
	case s.Scope().Warned() && (r == conn.Close || r == conn.Finish):
		s.Transport.Grant(conn.Finish, nil)
	}
}

// Fail closes nothing, since the next datagram does not depend on this one.
func (s *Socket) Fail(error, bool, bool) {}

// CloseIdle implements conn.Channel.
func (s *Socket) CloseIdle() { s.Scope().Close(conn.ErrIdle) }

// BeginDrain implements conn.Channel.
func (s *Socket) BeginDrain() { s.toDrain = maxDrained }

// Abort implements conn.Channel.
func (s *Socket) Abort(cause error) {
	if !s.Ended() {
		undecoded := len(s.rest) + size(s.batch.Datagrams[min(s.next, len(s.batch.Datagrams)):])
		s.Abandon(cause).Input += undecoded + s.discardUnread()
	}
}

// discardUnread empties the kernel's queue, which no call measures, and returns its
// bytes. That of an inherited socket is the next process's.
func (s *Socket) discardUnread() (bytes int) {
	if s.FD() < 0 || s.inherited || s.leavesInput() {
		return 0
	}
	var batch dgram.Batch // awaited work may be using the socket's own
	for n := 0; n < maxDrained && s.kernel.Receive(s.FD(), &batch) == 0; n += len(batch.Datagrams) {
		bytes += size(batch.Datagrams)
	}
	return bytes
}

// Shutdown implements conn.Channel.
func (s *Socket) Shutdown(p executor.Phase) {
	switch scope := s.Scope(); {
	case p == executor.AbortAll:
		s.AbortAtTimeout()
	case scope.OwedWarning(p) && s.Stage == conn.Connected: // a dial comes back here
		scope.Warn()
		if s.Site.Shared {
			s.awaitFinish()
		}
	}
}

// awaitFinish leaves a listener to its OnShutdown for as long as it may owe a reply,
// but not for so long that the clients, which drain next, have no time left.
func (s *Socket) awaitFinish() {
	l, scope, timeout := s.Loop, s.Scope(), s.Site.ShutdownTimeout
	deadline := executor.Later(l.Now, timeout-min(time.Second, timeout/2))
	check := new(executor.Timer)
	check.Fire = func() {
		switch {
		case scope.Draining() || scope.Closing():
		case !s.mayOweReply():
			scope.Drain()
		case l.Now >= deadline:
			scope.Report("OnShutdown has left a UDP listener open", errUnfinished)
			scope.Drain()
		default:
			l.Timers.Arm(check, min(l.Now+finishPoll, deadline))
		}
	}
	check.Fire()
}

// mayOweReply reports whether a listener has left a datagram unanswered, or has work,
// a timer or a Ref that could write more.
func (s *Socket) mayOweReply() bool {
	scope := s.Scope()
	return s.unanswered > 0 && !s.Site.OneWay || scope.Busy() || scope.HasTimers() || scope.HasRef(conn.RefTaken)
}

// advanceDrain takes in one more batch, or closes if all that had arrived is handled.
func (s *Socket) advanceDrain() {
	scope := s.Scope()
	if scope.HeldBy(conn.HoldsOfServer) || !s.consumed() {
		return
	}
	if s.toDrain > 0 && !s.inherited && s.wantsInput() {
		more := s.receive()
		if more {
			s.Wake()
			return
		}
	}
	if !scope.Owes() && scope.TasksDone() {
		scope.Close(nil)
	}
}

// windDown takes the next steps towards the end of the socket.
func (s *Socket) windDown() {
	if s.Scope().Draining() {
		s.advanceDrain()
	}
	switch {
	case !s.Scope().Closing():
	case s.Ended() || s.Out == nil || s.Stage != conn.Connected && s.Unsent() == 0:
		s.Loop.Timers.Disarm(&s.deadline)
		s.closeDrops()
		if s.lease != nil {
			s.lease.end(s.CloseDescriptor)
		}
		s.EndNow()
	case s.Stage == conn.Connected && !s.deadline.Armed():
		s.Loop.Timers.Arm(&s.deadline, executor.Later(s.Loop.Now, s.Site.CloseTimeout))
	}
}
