//go:build linux

package duel

import (
	"testing"
	"time"
)

func rates(requests ...int) (s Series) {
	for _, n := range requests {
		s = append(s, Sample{Requests: n, Elapsed: time.Second})
	}
	return s
}

func TestOverComparesRoundByRound(t *testing.T) {
	// The ratios are 5, 1, 4, 2 and 3, while the ratio of the medians is 4.
	got := rates(50, 1000, 400, 400, 60).Over(rates(10, 1000, 100, 200, 20))
	if want := (Quartiles{2, 3, 4}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMedian(t *testing.T) {
	for want, s := range map[float64]Series{7: rates(7), 15: rates(20, 10), 2: rates(900, 1, 2)} {
		if got := s.Median(Sample.Rate); got != want {
			t.Errorf("%v: got %v, want %v", s, got, want)
		}
	}
}

func TestSample(t *testing.T) {
	var latencies []time.Duration
	for i := 100; i >= 0; i-- {
		latencies = append(latencies, time.Duration(i))
	}
	s := newSample(latencies, 4, 2*time.Second)
	if want := (Sample{Requests: 404, Elapsed: 2 * time.Second, P50: 50, P99: 99}); s != want {
		t.Errorf("got %+v, want %+v", s, want)
	}
	s.CPU = 1010 * time.Millisecond
	if s.Rate() != 202 || s.Cost() != 2.5e6 || s.Busy() != 0.505 {
		t.Errorf("got rate %v, cost %v, busy %v; want 202, 2.5e6, 0.505", s.Rate(), s.Cost(), s.Busy())
	}
}
