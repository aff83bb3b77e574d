//go:build linux

package main

import (
	"context"
	"fmt"

	"github.com/loopgen/loopgen/bench/duel"
)

// footprint is a trial that weighs idle connections. Memory does not drift with
// the machine's speed, so the servers take it one at a time. A garbage-collected
// server's growth includes what it has not collected or given back yet.
type footprint duel.Idle

func (t footprint) measure(ctx context.Context, programs []duel.Program, _ pace) (table, error) {
	rows := [][]string{{"Server", "Bytes/conn", "Idle CPU %", "Warm RSS MiB", "Loaded RSS MiB"}}
	var names []string
	var growth []float64
	for _, program := range programs {
		s, err := startPinned(ctx, program)
		if err != nil {
			return table{}, err
		}
		f, err := duel.MeasureIdle(ctx, s, duel.Idle(t))
		s.Stop()
		if err != nil {
			return table{}, fmt.Errorf("%s: %w", s.Name, err)
		}
		names, growth = append(names, s.Name), append(growth, float64(f.Loaded-f.Warm))
		rows = append(rows, []string{
			s.Name, fixed(float64(f.Loaded-f.Warm)/float64(t.Conns), 0), fixed(100*f.Busy, 2),
			mebibytes(f.Warm), mebibytes(f.Loaded),
		})
	}
	return table{
		title: fmt.Sprintf("Memory of %d idle connections (after one exchange each, watched for %v)", t.Conns, t.Watch),
		rows:  rows,
		lead:  leadAmong(names, func(ours, theirs int) float64 { return growth[theirs] / growth[ours] }),
	}, nil
}
