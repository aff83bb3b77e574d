package udp

import (
	"fmt"
	"os"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

// maxQueued bounds the output where max_write_buffer cannot: empty datagrams have no
// bytes to count.
const maxQueued = 1 << 20

// An outgoing datagram is the next size bytes of the socket's output.
type outgoing struct {
	to      conn.Sender
	size    int32
	apology bool // written while failing, so its own failure must not come back
}

// Queue makes a datagram of what tail has gained. A refusal loses only that one.
func (s *Socket) Queue(tail []byte) error {
	size := len(tail) - len(s.Out.Tail)
	switch {
	case size > dgram.MaxSize:
		return os.NewSyscallError("send", syscall.EMSGSIZE)
	case s.Site.Shared && s.Recipient() == conn.Sender{}:
		return os.NewSyscallError("send", syscall.EDESTADDRREQ)
	case s.Unsent() > s.Site.MaxWriteBuffer || len(s.outgoing) >= maxQueued || s.Unwritable() && s.OverBudget():
		return executor.ErrFull
	}
	s.unanswered = max(s.unanswered-1, 0)
	s.outgoing = append(s.outgoing, outgoing{s.Recipient(), int32(size), s.failing})
	s.Out.Commit(tail)
	s.ApplyPressure()
	return nil
}

// Flush implements conn.Channel.
func (s *Socket) Flush() {
	for ; s.sent < len(s.outgoing); s.sent++ {
		d := s.outgoing[s.sent]
		errno := s.send(d)
		if conn.WouldBlock(errno) && s.Unsent() > 0 {
			break
		}
		if errno == 0 {
			s.NoteSent(int(d.size))
		} else {
			s.CountLoss(0, int(d.size))
			s.sendFailed(d, fmt.Errorf("datagram dropped: %w", os.NewSyscallError("send", errno)))
		}
		s.Out.Advance(int(d.size))
		s.Loop.Timers.Disarm(&s.deadline)
	}
	if s.sent >= len(s.outgoing)/2 {
		s.outgoing, s.sent = s.outgoing[:copy(s.outgoing, s.outgoing[s.sent:])], 0
	}
	s.EndFlush()
}

func (s *Socket) send(d outgoing) syscall.Errno {
	b := s.Out.Front()[:d.size]
	if s.Site.Shared {
		return s.kernel.Send(s.FD(), b, d.to.Value())
	}
	// A send that returns the error of an earlier datagram has not sent this one.
	earlier := s.kernel.Send(s.FD(), b, sys.Route{})
	if earlier == 0 || conn.WouldBlock(earlier) {
		return earlier
	}
	errno := s.kernel.Send(s.FD(), b, sys.Route{})
	if errno != earlier {
		s.sendFailed(d, os.NewSyscallError("send", earlier))
	}
	return errno
}

// sendFailed gives err to the OnErrors, in a task because the output is in use
// now. What they cannot be given is logged.
func (s *Socket) sendFailed(d outgoing, err error) {
	log := func() { s.Worker.Report("cannot send", err, s.Identity(d.to)...) }
	if d.apology {
		log()
		return
	}
	refused := s.Scope().Post(func() {
		if s.Scope().Closing() {
			log()
		}
		s.failing = true
		s.Scope().RunPosted(conn.Tag{Sender: d.to}, func() error { return err })
		s.failing = false
	})
	if refused != nil {
		log()
	}
}
