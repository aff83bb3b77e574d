package meter

import (
	"iter"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// These figures follow those of package conn.
const (
	BytesReceived = conn.Figures + iota // these four are in the order of a Traffic
	BytesSent
	MessagesReceived
	MessagesSent
	Buffered // goes down too

	ClosedClean
	ClosedNetwork
	ClosedDial
	ClosedHandshake
	ClosedIdle
	ClosedDecode
	ClosedSlow
	ClosedMemory
	ClosedShutdown
	ClosedPanic
	ClosedError

	CallsTimedOut
	CallsRefused
	CallsFailed
	CallsWaiting // goes down too
	Reconnects
	RepliesIgnored

	figures
)

// A Site is the figures of one endpoint on one loop. Only that loop calls Add
// and Find.
type Site struct {
	loop     *Loop
	place    *conn.Place
	counts   [figures]counter
	backlogs map[*conn.Transport]int // what Buffered is the sum of
	times    callTimes
	waiting  int64 // calls, which the end of the turn publishes
	byRoute  [][]*Answers
	newest   atomic.Pointer[Answers]
	_        padding
}

// Add adds n to a figure.
func (s *Site) Add(f conn.Figure, n int) { s.loop.add(&s.counts[f], int64(n)) }

// Load returns a figure as of the end of the loop's last turn.
func (s *Site) Load(f conn.Figure) int64 { return s.counts[f].total.Load() }

// FirstCode is added to the code of a gRPC call, which is then counted as a status.
const FirstCode = 1000

// Answers counts the HTTP responses with one pattern and status.
type Answers struct {
	Site          *Site
	Route, Status int
	count         counter
	loop          *Loop
	Pattern       string
	older         *Answers
	_             padding
}

// Add counts a response. Only the loop calls it.
func (a *Answers) Add() { a.loop.add(&a.count, 1) }

// Find returns the counter of a kind of response, and allocates only the first
// time. The route is the pattern's number in its pipeline.
func (s *Site) Find(route int, pattern string, status int) *Answers {
	for route >= len(s.byRoute) {
		s.byRoute = append(s.byRoute, nil)
	}
	for _, a := range s.byRoute[route] {
		if a.Status == status && a.Pattern == pattern { // an upgrade numbers its routes anew
			return a
		}
	}
	a := &Answers{Site: s, Route: route, Status: status, loop: s.loop, Pattern: pattern, older: s.newest.Load()}
	s.byRoute[route] = append(s.byRoute[route], a)
	s.newest.Store(a)
	return a
}

// Answers iterates over the kinds of response so far, with the count of each.
func (s *Site) Answers() iter.Seq2[*Answers, int64] {
	return func(yield func(*Answers, int64) bool) {
		for a := s.newest.Load(); a != nil; a = a.older {
			if n := a.count.total.Load(); n > 0 && !yield(a, n) {
				return
			}
		}
	}
}
