package loop

import (
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A channel is a socket on a loop: a connection or a listener.
type channel interface {
	ready(poll.Ready)
	// watching returns what the poller watches for it; fd is negative for nothing.
	watching() (fd int, interest poll.Ready)
	// shutdown takes the channel through a phase of its loop's shutdown.
	shutdown(phase)
}

// A registry finds a loop's channels by the tokens of their events. Tokens are
// reused, which is harmless because an event is only a hint.
type registry struct {
	poller   poll.Poller // replaced only with the queue locked, since posters wake it
	channels []channel
	free     []int32
}

func (r *registry) enroll(c channel) (token int32) {
	if n := len(r.free); n > 0 {
		token, r.free = r.free[n-1], r.free[:n-1]
		r.channels[token] = c
		return token
	}
	r.channels = append(r.channels, c)
	return int32(len(r.channels) - 1)
}

func (r *registry) dismiss(token int32) {
	r.channels[token] = nil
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
func (l *reactor) checkPoller(busy bool) {
	if busy || l.now-l.emptySince > spinWindow {
		l.emptyTurns, l.emptySince = 0, l.now
	} else if l.emptyTurns++; l.emptyTurns >= maxEmptyTurns {
		l.replacePoller(errSpinning)
	}
}

func (l *reactor) replacePoller(reason error) {
	l.emptyTurns = 0
	l.report("rebuilding the poller", reason)
	if err := l.rebuildPoller(); err != nil {
		l.report("cannot rebuild the poller", err)
		time.Sleep(10 * time.Millisecond) // the old one would only spin
	}
}

// rebuildPoller moves every channel to a new poller, or else changes nothing.
func (l *reactor) rebuildPoller() error {
	fresh, err := l.kernel.Poller(l.group.config.OSThread.Lock)
	if err != nil {
		return err
	}
	for token, c := range l.channels {
		if c == nil {
			continue
		}
		if fd, interest := c.watching(); fd >= 0 {
			if err := fresh.Add(fd, int32(token), interest); err != nil {
				fresh.Close()
				return err
			}
		}
	}
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	l.poller.Close()
	l.poller = fresh
	return nil
}
