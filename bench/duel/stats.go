//go:build linux

package duel

import (
	"slices"
	"time"
)

// A Sample is what one slice measured.
type Sample struct {
	Requests int
	Elapsed  time.Duration
	CPU      time.Duration // the server's
	P50, P99 time.Duration // of whole batches, where requests are pipelined
}

// newSample sorts latencies, each of which stands for depth requests.
func newSample(latencies []time.Duration, depth int, elapsed time.Duration) Sample {
	slices.Sort(latencies)
	return Sample{
		Requests: len(latencies) * depth,
		Elapsed:  elapsed,
		P50:      quantile(latencies, 0.5),
		P99:      quantile(latencies, 0.99),
	}
}

// Rate is the requests a second.
func (s Sample) Rate() float64 { return float64(s.Requests) / s.Elapsed.Seconds() }

// Cost is the server's CPU time for a request, in nanoseconds.
func (s Sample) Cost() float64 { return float64(s.CPU) / float64(s.Requests) }

// Busy is the share of the slice for which the server ran. Well under 1, the
// load set the pace, not the server.
func (s Sample) Busy() float64 { return float64(s.CPU) / float64(s.Elapsed) }

// A Series is one server's samples, one for each round.
type Series []Sample

// Median is the median of f over the rounds.
func (s Series) Median(f func(Sample) float64) float64 {
	return s.quartiles(func(round int) float64 { return f(s[round]) }).Median
}

// Over compares the rate of s with that of base round by round, which cancels
// the machine's drift.
func (s Series) Over(base Series) Quartiles {
	return s.quartiles(func(round int) float64 { return s[round].Rate() / base[round].Rate() })
}

// P99Under is Over for the p99 latency: above 1 where that of s is the shorter.
func (s Series) P99Under(base Series) Quartiles {
	return s.quartiles(func(round int) float64 { return float64(base[round].P99) / float64(s[round].P99) })
}

// Quartiles describe a value's spread over the rounds.
type Quartiles struct{ Q1, Median, Q3 float64 }

func (s Series) quartiles(value func(round int) float64) Quartiles {
	values := make([]float64, len(s))
	for round := range s {
		values[round] = value(round)
	}
	slices.Sort(values)
	return Quartiles{quantile(values, 0.25), quantile(values, 0.5), quantile(values, 0.75)}
}

// quantile interpolates between the two nearest values.
func quantile[T float64 | time.Duration](sorted []T, q float64) T {
	rank := q * float64(len(sorted)-1)
	low := int(rank)
	high := min(low+1, len(sorted)-1)
	return sorted[low] + T(float64(sorted[high]-sorted[low])*(rank-float64(low)))
}
