package executor

import (
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A Channel is a socket on a loop: a connection or a listener.
type Channel interface {
	Ready(poll.Ready)
	// Watching returns what the poller watches for it; fd is negative for nothing.
	Watching() (fd int, interest poll.Ready)
	// Shutdown takes the channel through a phase of its tenant's shutdown.
	Shutdown(Phase)
	Tenant() *Tenant
}

// A registry finds a loop's channels by the tokens of their events. Tokens are
// reused, which is harmless because an event is only a hint.
type registry struct {
	Poller     poll.Poller // replaced only with the queue locked, since posters wake it
	Channels   []Channel   // nil at a token that is free
	free       []int32
	emptyTurns int
	emptySince time.Duration
}

// Register returns the token for c's events.
func (r *registry) Register(c Channel) (token int32) {
	if n := len(r.free); n > 0 {
		token, r.free = r.free[n-1], r.free[:n-1]
		r.Channels[token] = c
		return token
	}
	r.Channels = append(r.Channels, c)
	return int32(len(r.Channels) - 1)
}

// Deregister frees a token.
func (r *registry) Deregister(token int32) {
	r.Channels[token] = nil
	r.free = append(r.free, token)
}

// A poller spins if it wakes for nothing this many times in a row, and this
// quickly. Signals wake it for nothing too, but far less often.
const (
	maxEmptyTurns = 512
	spinWindow    = 250 * time.Millisecond
)

var errSpinning = errors.New("it keeps waking for nothing")

// checkPoller replaces a poller that spins, as one does over a closed socket
// that another process still holds.
func (l *Loop) checkPoller(busy bool) {
	if busy || l.Now-l.emptySince > spinWindow {
		l.emptyTurns, l.emptySince = 0, l.Now
		return
	}
	l.emptyTurns++
	if l.emptyTurns >= maxEmptyTurns {
		l.replacePoller(errSpinning)
	}
}

func (l *Loop) replacePoller(reason error) {
	l.emptyTurns = 0
	l.Report("rebuilding the poller", reason)
	if err := l.RebuildPoller(); err != nil {
		l.Report("cannot rebuild the poller", err)
		time.Sleep(10 * time.Millisecond) // the old one would only spin
	}
}

// RebuildPoller moves every channel to a new poller, or else changes nothing.
func (l *Loop) RebuildPoller() error {
	fresh, err := l.Kernel.Poller(l.Group.config.OSThread.Lock)
	if err != nil {
		return err
	}
	for token, c := range l.Channels {
		if c == nil {
			continue
		}
		if fd, interest := c.Watching(); fd >= 0 {
			if err := fresh.Add(fd, int32(token), interest); err != nil {
				fresh.Close()
				return err
			}
		}
	}
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	l.Poller.Close()
	l.Poller = fresh
	return nil
}
