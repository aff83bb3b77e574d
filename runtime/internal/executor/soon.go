package executor

import "time"

// The kernel's code for a write drives the loop's out of the processor's cache. So while sockets
// are ready, the loop serves several and then writes to them, which saves a twentieth of its time.
const (
	maxWaiting = 32
	maxWait    = 100 * time.Microsecond
)

type soon struct {
	waiting []Settler
	settled time.Duration // when the last of them were
}

// SettleSoon has s, which is being served, settled with the next few.
func (l *Loop) SettleSoon(s Settler) { l.waiting = append(l.waiting, s) }

// limitWait comes before each socket, since the last may have been slow even if it left no reply.
func (l *Loop) limitWait() {
	if n := len(l.waiting); n == maxWaiting || n > 0 && l.Clock()-max(l.settled, l.Now) > maxWait {
		l.settleWaiting()
		l.settled = l.Clock()
	}
}

func (l *Loop) settleWaiting() {
	for i, s := range l.waiting {
		l.waiting[i] = nil
		s.Settle()
	}
	l.waiting = l.waiting[:0]
}
