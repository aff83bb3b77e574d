package executor

import (
	"fmt"
	"hash/crc32"
	"net/netip"
)

// A Chooser is a built-in way to pick a group's next loop.
type Chooser int

// Package loop describes the choosers.
const (
	Auto Chooser = iota
	PowerOfTwo
	RoundRobin
	LeastConnections
	SourceHash
)

// Next returns the loop that the group's chooser picks.
func (g *Group) Next() *Loop {
	g.choosing.Lock()
	defer g.choosing.Unlock()
	return g.choose(netip.AddrPort{})
}

// Assign picks the loop for a connection, and counts it there at once, so that
// a burst does not all go to the loop that was emptiest before it.
func (g *Group) Assign(peer netip.AddrPort) (l *Loop, err error) {
	defer Catch(&err) // the chooser may be the user's
	g.choosing.Lock()
	defer g.choosing.Unlock()
	l = g.choose(netip.AddrPortFrom(peer.Addr().Unmap(), peer.Port()))
	l.Connections.Add(1)
	return l, nil
}

func (g *Group) choose(peer netip.AddrPort) *Loop {
	n, chooser := len(g.loops), g.config.Chooser
	if g.config.Choose != nil {
		i := g.config.Choose(g, peer)
		if i < 0 || i >= n {
			panic(fmt.Sprintf("loop: the chooser of group %s returned %d, not 0 to %d", g.config.Name, i, n-1))
		}
		return g.loops[i]
	}
	if chooser == SourceHash && peer.IsValid() {
		ip := peer.Addr().As16()
		// The multiplication spreads the checksum into the high bits, which pick.
		return g.loops[uint64(crc32.ChecksumIEEE(ip[:])*2654435761)*uint64(n)>>32]
	}
	// The turn stays below n. A counter that ran on would skip loops as it wrapped.
	turn := g.turn
	if chooser != RoundRobin && isPowerOfTwo(n) {
		g.turn = (turn + 1) & (n - 1)
	} else {
		g.turn = (turn + 1) % n
	}
	best := g.loops[turn]
	for i := 1; chooser == LeastConnections && i < n; i++ {
		if l := g.loops[(turn+i)%n]; l.Connections.Load() < best.Connections.Load() {
			best = l
		}
	}
	return best
}

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }
