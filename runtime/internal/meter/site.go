package meter

import (
	"iter"
	"sync/atomic"
)

// A Figure is one of the counts of a Site.
type Figure uint8

// The figures.
const (
	BytesReceived Figure = iota
	BytesSent
	MessagesReceived
	MessagesSent
	Buffered // goes down too
	Opened
	AcceptErrors

	RefusedLimit
	RefusedAcceptor
	RefusedError
	RefusedProxy

	ClosedClean
	ClosedNetwork
	ClosedDial
	ClosedHandshake
	ClosedIdle
	ClosedDecode
	ClosedSlow
	ClosedShutdown
	ClosedPanic
	ClosedError

	figures
)

// A Site is the figures of one endpoint on one loop. Only that loop calls Add
// and Answered.
type Site struct {
	loop    *Loop
	counts  [figures]counter
	byRoute [][]*Answers
	newest  atomic.Pointer[Answers]
	_       padding
}

// Add adds n to a figure.
func (s *Site) Add(f Figure, n int) { s.loop.add(&s.counts[f], int64(n)) }

// Load returns a figure as of the end of the loop's last turn.
func (s *Site) Load(f Figure) int64 { return s.counts[f].total.Load() }

// Answers counts the HTTP responses with one pattern and status.
type Answers struct {
	Pattern string
	Status  int
	count   counter
	older   *Answers
	_       padding
}

// Answered counts an HTTP response. The route is a small number that speeds up
// the search. Only the first response of its kind allocates.
func (s *Site) Answered(route int, pattern string, status int) {
	if route < len(s.byRoute) {
		for _, a := range s.byRoute[route] {
			if a.Status == status && a.Pattern == pattern { // an upgrade numbers its routes anew
				s.loop.add(&a.count, 1)
				return
			}
		}
	}
	for route >= len(s.byRoute) {
		s.byRoute = append(s.byRoute, nil)
	}
	a := &Answers{Pattern: pattern, Status: status, older: s.newest.Load()}
	s.byRoute[route] = append(s.byRoute[route], a)
	s.newest.Store(a)
	s.loop.add(&a.count, 1)
}

// Answers iterates over the kinds of response, with the count of each.
func (s *Site) Answers() iter.Seq2[*Answers, int64] {
	return func(yield func(*Answers, int64) bool) {
		for a := s.newest.Load(); a != nil && yield(a, a.count.total.Load()); {
			a = a.older
		}
	}
}
