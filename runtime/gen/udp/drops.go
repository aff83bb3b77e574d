package udp

import (
	"log/slog"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// dropPoll is how often a socket with traffic asks the kernel what it has dropped.
const dropPoll = time.Second

// drops follows the kernel's count of the datagrams that it had no room for.
//
// The kernel drops only while input is waiting, and the socket hears of that input.
// So a look after any input misses nothing, and an idle socket needs none. SO_RXQ_OVFL
// would bring the count only with a later datagram, and so miss the last burst.
type drops struct {
	known bool   // the kernel has such a count
	seen  uint32 // which wraps
	look  executor.Timer
}

// openDrops leaves what a socket lost earlier to the process or the pipeline that had it.
func (s *Socket) openDrops(fd int) {
	total, known := s.kernel.Dropped(fd)
	s.drops.known = known
	if s.inherited || s.lease != nil {
		s.drops.seen = total
	}
	s.drops.look.Fire = func() {
		s.countDrops()
		if !s.wantsInput() { // no event comes until the hold is over
			s.expectDrops()
		}
	}
}

// expectDrops follows any sign of input.
func (s *Socket) expectDrops() {
	if s.drops.known && !s.drops.look.Armed() {
		s.Loop.Timers.Arm(&s.drops.look, s.Loop.Now+dropPoll)
	}
}

// closeDrops comes before the descriptor is closed.
func (s *Socket) closeDrops() {
	if s.drops.known {
		s.countDrops()
		s.Loop.Timers.Disarm(&s.drops.look)
		s.drops.known = false
	}
}

func (s *Socket) countDrops() {
	total, known := s.kernel.Dropped(s.FD())
	if !known || total == s.drops.seen {
		return
	}
	n := int(total - s.drops.seen)
	s.drops.seen = total
	s.Count(conn.DatagramsDropped, n)
	attrs := append(s.Identity(conn.Sender{}), slog.Int("datagrams", n))
	s.Worker.LogLimited(executor.Losses, slog.LevelWarn, "the system dropped datagrams; raise receive_buffer, or handle them sooner", attrs)
}
