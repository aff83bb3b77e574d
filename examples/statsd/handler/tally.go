package handler

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/loop"
)

// maxNames bounds the counters, and the timers, of one loop in one interval.
const maxNames = 100_000

var errTooManyNames = fmt.Errorf("more than %d names in one interval", maxNames)

// A Tally is what one loop has counted since the last report.
type Tally struct{ counters, timers series }

// NewTally runs once for each loop.
func NewTally() Tally { return Tally{series{}, series{}} }

// A series holds pointers, so that a known name is counted with no allocation.
type series map[string]*summary

type summary struct{ count, sum, min, max float64 }

func (s *summary) add(more summary) {
	*s = summary{s.count + more.count, s.sum + more.sum, min(s.min, more.min), max(s.max, more.max)}
}

func (s series) merge(other series) {
	for name, more := range other {
		if known := s[name]; known != nil {
			known.add(*more)
		} else {
			s[name] = more
		}
	}
}

// Collector counts metrics in its loop's Tally.
type Collector struct{ tally *Tally }

// NewCollector is given the Tally of the loop that it runs on.
func NewCollector(tally *Tally) Collector { return Collector{tally} }

// OnMessage counts one metric.
func (c Collector) OnMessage(_ loop.Conn[[]byte], m Metric) error {
	s := c.tally.counters
	if m.Timer {
		s = c.tally.timers
	}
	sample := summary{m.Weight, m.Value * m.Weight, m.Value, m.Value}
	switch known := s[string(m.Name)]; {
	case known != nil:
		known.add(sample)
	case len(s) < maxNames:
		s[string(m.Name)] = new(sample) // the conversion copies the borrowed name
	default:
		return errTooManyNames
	}
	return nil
}
