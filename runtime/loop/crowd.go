package loop

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// This file keeps connections that have never exchanged a byte from taking every
// descriptor for good.

const (
	tick = 100 * time.Millisecond
	// firstByteGrace is how long a connection is safe while its first bytes may be
	// on their way.
	firstByteGrace = time.Second
	maxShortage    = 1024
)

var errCrowdedOut = fmt.Errorf("%w: the connection had never been used, and descriptors have run out", ErrIdle)

// ticks is the loop's time in a form that takes a socket no room.
func (l *reactor) ticks() uint32 { return uint32(l.now / tick) }

// makeRoom has each loop close its oldest unused connections. How many clients
// wait is unknown, so the number doubles while that is not enough.
func (a *acceptor) makeRoom() {
	now := a.loop.now
	if now-a.shortAt > 4*acceptRetry {
		a.shortage = 0
	}
	a.shortage, a.shortAt = min(max(2*a.shortage, 1), maxShortage), now
	n := a.shortage
	for _, l := range a.listener.server.workers {
		l.tell(func() { l.closeUnused(n) })
	}
}

func (l *reactor) closeUnused(n int) {
	var unused []*Socket
	for _, c := range l.channels {
		if s, ok := c.(*Socket); ok && s.unused() && l.ticks()-s.born > uint32(firstByteGrace/tick) {
			unused = append(unused, s)
		}
	}
	slices.SortFunc(unused, func(a, b *Socket) int { return cmp.Compare(a.born, b.born) })
	for _, s := range unused[:min(n, len(unused))] {
		if s.unread() == 0 {
			s.report("closing a connection to make room", errCrowdedOut)
			s.abort(errCrowdedOut)
		}
	}
}

func (s *Socket) unused() bool {
	if s.is(decoded|wrote|datagram|closing) || s.site.dials() || s.in.len()+s.out.len() > 0 {
		return false
	}
	return !s.is(secured) || s.rare.tunnel.session == nil
}
