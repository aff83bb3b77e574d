// Package meter is the figures that the event loops write and package admin reads.
//
// Each loop has counters of its own. It adds to them with plain writes, and
// publishes those that changed at the end of the turn. So a message costs no
// atomic operation, and a reader never waits for a loop.
package meter

import (
	"log/slog"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// A Server is the meters of one server, and its ways to ask for the rest.
type Server struct {
	Name      string
	Log       *slog.Logger
	Loops     []*Loop
	Endpoints []Endpoint
	// Ready reports whether the server has started and has not been asked to stop.
	Ready func() bool

	resources *conn.Resources
	dozing    atomic.Bool // the next loop to wake must ring
	alarm     chan struct{}
}

// An Endpoint is a listener or a client.
type Endpoint struct {
	Name   string
	Client bool
	site   *conn.Site
}

// Pooled reports whether it is a client with a pool.
func (e Endpoint) Pooled() bool { return e.site.Pooled }

// Addresses counts those that a listener is bound to.
func (e Endpoint) Addresses() int { return int(e.site.Addresses.Load()) }

// Open counts its connections. A UDP listener has none.
func (e Endpoint) Open() int {
	if e.site.Shared {
		return 0
	}
	return int(e.site.Open.Load())
}

// A Pool is the load on a bounded set of goroutines.
type Pool struct {
	Running, Limit     int
	Queued, QueueLimit int
	Rejected           int64
}

// Blocking returns the load on the blocking pool.
func (s *Server) Blocking() Pool {
	p := &s.resources.Pool
	running, queued, rejected := p.Stats()
	return Pool{Running: running, Limit: p.Workers, Queued: queued, QueueLimit: p.Queue, Rejected: rejected}
}

// Memory returns what is held for peers, and max_buffered.
func (s *Server) Memory() (used, limit int64) {
	return s.resources.Budget.Used(), s.resources.Budget.Limit
}

// Doze returns nil if a loop is in a turn. Otherwise it returns a channel that
// gets a value when one begins. It raises its flag before it reads the loops',
// and they do the reverse, so one always sees the other.
func (s *Server) Doze() <-chan struct{} {
	s.dozing.Store(true)
	for _, l := range s.Loops {
		if l.Position().InTurn() && s.dozing.Swap(false) { // or else it has rung already
			return nil
		}
	}
	return s.alarm
}
