package handler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A Reporter merges the loops' tallies, and prints them.
type Reporter struct {
	tallies  loop.Each[Tally]
	interval time.Duration
	output   io.Writer
}

// NewReporter is given a handle on every loop's Tally. The other parameters
// come from the generated Config.
func NewReporter(tallies loop.Each[Tally], interval time.Duration, output io.Writer) (*Reporter, error) {
	if interval <= 0 {
		return nil, fmt.Errorf("the interval must be above 0, not %v", interval)
	}
	return &Reporter{tallies, interval, output}, nil
}

// Run has a goroutine of its own, so a slow output holds up no loop. Its context
// ends after the last datagram is counted and before the loops stop, which is
// the moment for a last report.
func (r *Reporter) Run(ctx context.Context) error {
	for tick := time.Tick(r.interval); ; {
		select {
		case <-tick:
			if err := r.report(); err != nil {
				return err
			}
		case <-ctx.Done():
			return r.report()
		}
	}
}

func (r *Reporter) report() error {
	total, failed := r.collect()
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(total.counters)) {
		text = fmt.Appendf(text, "counter %s %s\n", name, decimal(total.counters[name].sum))
	}
	for _, name := range slices.Sorted(maps.Keys(total.timers)) {
		s := total.timers[name]
		text = fmt.Appendf(text, "timer %s count=%s mean=%s min=%s max=%s\n",
			name, decimal(s.count), decimal(s.sum/s.count), decimal(s.min), decimal(s.max))
	}
	_, err := r.output.Write(text)
	return errors.Join(failed, err)
}

// collect has each loop swap its tally for an empty one. The merging happens
// here, off the loops.
func (r *Reporter) collect() (Tally, error) {
	total, taken := NewTally(), make(chan Tally, 1)
	for i := range r.tallies.Len() {
		err := r.tallies.Do(i, func(t *Tally) {
			taken <- *t
			*t = NewTally()
		})
		if err != nil {
			return total, err
		}
		t := <-taken
		total.counters.merge(t.counters)
		total.timers.merge(t.timers)
	}
	return total, nil
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
