// Package memnet is a network in memory: a [sys.Kernel] for a server to run on,
// and a [Conn] for the far end of each of its connections.
//
// It waits only on a sync.Cond and on timers, so in a testing/synctest bubble
// an idle loop counts as blocked and the clock is the bubble's. There is no
// latency and no send buffer: a write reaches the other end at once, or not at
// all. Errors follow Linux.
package memnet

import (
	"net"
	"sync"
	"time"
)

// Capacity is the most that a socket holds unread. Past it a stream's writer
// waits, and datagrams are lost.
const Capacity = 64 << 20

// A Network is one machine and its peers. One lock covers all of it.
type Network struct {
	mu      sync.Mutex
	changed sync.Cond

	files     map[int]*socket // the server's descriptors, which are never reused
	lastFD    int
	lastPort  uint16
	listeners map[port][]*socket // that are open
	first     net.Addr           // that was bound
	dials     []*dial            // that no peer has taken yet
	unplugged bool
}

// New returns an empty network.
func New() *Network {
	n := &Network{files: map[int]*socket{}, listeners: map[port][]*socket{}}
	n.changed.L = &n.mu
	return n
}

// change locks the network, and returns what unlocks it and wakes its waiters.
func (n *Network) change() (done func()) {
	n.mu.Lock()
	return func() {
		n.changed.Broadcast()
		n.mu.Unlock()
	}
}

// Wake makes all that wait look again. What the caller has done so far happens
// before whatever a loop does next.
func (n *Network) Wake() { n.change()() }

// sleep waits for a change, or for the deadline if there is one. The network is
// locked.
func (n *Network) sleep(deadline time.Time) {
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), n.Wake).Stop()
	}
	n.changed.Wait()
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

func (n *Network) install(s *socket) (fd int) {
	n.lastFD++
	n.files[n.lastFD] = s
	return n.lastFD
}

// Unplug resets every connection, and refuses every dial from now on.
func (n *Network) Unplug() {
	defer n.change()()
	n.unplugged = true
	for _, s := range n.files {
		if s.peer != nil {
			s.peer.reset()
		}
	}
}
