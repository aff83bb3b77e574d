//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

// throughput is a trial that interleaves the servers under one workload.
type throughput struct {
	title     string
	baseline  string // the contestant that the others are compared with
	unit      string // what the workload counts
	workload  duel.Workload
	bothCores bool // for a workload that sleeps while the server works
	stretch   int  // makes the slices so many times longer, and as many times fewer
	most      int  // leaves out the servers after so many
	byP99     bool // the rate is fixed, so the ratios are of latency
}

// A result is how one server did.
type result struct {
	name     string
	series   duel.Series
	resident int
}

func (t throughput) measure(ctx context.Context, programs []duel.Program, p pace) (table, error) {
	if t.stretch > 0 {
		p = pace{max(p.rounds/t.stretch, 1), p.slice * time.Duration(t.stretch)}
	}
	if t.most > 0 {
		programs = programs[:min(t.most, len(programs))]
	}
	start := startPinned
	if t.bothCores {
		start = startOnBothCores
	}
	var servers []*duel.Server
	for _, program := range programs {
		s, err := start(ctx, program)
		if err != nil {
			return table{}, err
		}
		defer s.Stop()
		servers = append(servers, s)
	}
	series, err := duel.Interleave(ctx, servers, t.workload, p.rounds, p.slice)
	if err != nil {
		return table{}, err
	}
	var results []result
	for i, s := range servers {
		resident, err := s.Resident()
		if err != nil {
			return table{}, fmt.Errorf("%s: %w", s.Name, err)
		}
		results = append(results, result{s.Name, series[i], resident})
	}
	return t.table(results, p), nil
}

func (t throughput) table(results []result, p pace) table {
	find := func(name string) int {
		return slices.IndexFunc(results, func(r result) bool { return r.name == name })
	}
	base, limit := results[max(find(t.baseline), 0)], find(ceiling.name)
	rows := [][]string{{
		"Server", "Over " + base.name, "Q1", "Q3", "Of ceiling",
		t.unit + "/s", "CPU ns/" + t.unit, "Busy", "p50 µs", "p99 µs", "RSS MiB",
	}}
	over := duel.Series.Over
	if t.byP99 {
		over = duel.Series.P99Under
	}
	var names []string
	for _, r := range results {
		names = append(names, r.name)
		ratio, share := over(r.series, base.series), "-"
		if limit >= 0 {
			share = fixed(over(r.series, results[limit].series).Median, 3)
		}
		rows = append(rows, []string{
			r.name, fixed(ratio.Median, 3), fixed(ratio.Q1, 3), fixed(ratio.Q3, 3), share,
			fixed(r.series.Median(duel.Sample.Rate), 0),
			fixed(r.series.Median(duel.Sample.Cost), 0),
			fixed(r.series.Median(duel.Sample.Busy), 2),
			fixed(r.series.Median(func(s duel.Sample) float64 { return s.P50.Seconds() * 1e6 }), 0),
			fixed(r.series.Median(func(s duel.Sample) float64 { return s.P99.Seconds() * 1e6 }), 0),
			mebibytes(r.resident),
		})
	}
	return table{
		title: fmt.Sprintf("%s (%d rounds of %v)", t.title, p.rounds, p.slice),
		rows:  rows,
		lead:  leadAmong(names, func(ours, theirs int) float64 { return over(results[ours].series, results[theirs].series).Median }),
	}
}
