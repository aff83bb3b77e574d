//go:build linux

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopgen/loopgen/bench/duel"
)

// suites is every suite, in the order in which they run.
var suites = []suite{
	echoSuite, idleSuite, acceptSuite, edgesSuite, schedulerSuite,
	tlsSuite, httpSuite, httpIdleSuite, jsonSuite, orderSuite, websocketSuite, kvSuite, shardSuite, tasksSuite, stagesSuite, metricsSuite,
	h2Suite, grpcSuite, grpcStreamSuite, grpcEdgesSuite, grpcTLSSuite, grpcIdleSuite,
}

// A suite is some contestants and the trials that they are put through.
type suite struct {
	name        string
	contestants []*contestant
	trials      []trial
	upstream    *contestant // what is behind the contestants, if they are proxies
}

// A trial measures fresh processes of some programs, and makes one table.
type trial interface {
	measure(ctx context.Context, programs []duel.Program, p pace) (table, error)
}

// run prints the tables, and returns what there is to chart.
func (s suite) run(ctx context.Context, f field, p pace) (leads []lead, _ error) {
	fmt.Printf("## %s\n\n", s.name)
	for _, reason := range f.leftOut {
		fmt.Printf("Left out: %s.\n\n", reason)
	}
	if len(f.programs) == 0 {
		fmt.Print("No contestant to run.\n\n")
		return nil, nil
	}
	programs, stop, err := f.startUpstreams(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	for _, trial := range s.trials {
		t, err := trial.measure(ctx, programs, p)
		if err != nil {
			return nil, err
		}
		fmt.Println(t)
		if t.lead != nil {
			title, _, _ := strings.Cut(t.title, " (")
			leads = append(leads, lead{s.name + ": " + title, t.lead.rival, t.lead.ratio})
		}
	}
	return leads, nil
}
