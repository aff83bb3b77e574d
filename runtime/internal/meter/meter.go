// Package meter is the seam between the event loops and package admin: the
// figures that the first write and the second reads.
//
// Each loop has counters of its own. It adds to them with plain writes, and
// publishes those that changed at the end of the turn. So a message costs no
// atomic operation, and a reader never waits for a loop.
package meter

import (
	"log/slog"
	"sync/atomic"
)

// A Server is the meters of one server, and its ways to ask for the rest.
type Server struct {
	Name      string
	Log       *slog.Logger
	Loops     []*Loop
	Endpoints []Endpoint
	Blocking  func() Pool
	// Ready reports whether the server has started and has not been asked to stop.
	Ready func() bool

	dozing atomic.Bool // the next loop to wake must ring
	alarm  chan struct{}
}

// An Endpoint is a listener or a client.
type Endpoint struct {
	Name   string
	Client bool
	Open   func() int
}

// A Pool is the load on a bounded set of goroutines.
type Pool struct {
	Running, Limit     int
	Queued, QueueLimit int
	Rejected           int64
}

// A Monitor lives from before a server's listeners are bound to its very end.
type Monitor interface {
	// Start must undo itself if it fails, and open no socket if the network is simulated.
	Start(simulated bool) error
	Stop()
}

// NewServer returns a Server with no loops.
func NewServer(name string, log *slog.Logger) *Server {
	return &Server{Name: name, Log: log, alarm: make(chan struct{}, 1)}
}

// AddEndpoint gives each loop a Site for e, and returns its index.
func (s *Server) AddEndpoint(e Endpoint) int {
	for _, l := range s.Loops {
		l.addSite()
	}
	s.Endpoints = append(s.Endpoints, e)
	return len(s.Endpoints) - 1
}

// AddLoop returns l, ready for use.
func (s *Server) AddLoop(l *Loop) *Loop {
	l.server, l.changed = s, make([]*counter, 0, 32)
	for range s.Endpoints {
		l.addSite()
	}
	s.Loops = append(s.Loops, l)
	return l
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
