//go:build linux

package main

import (
	"context"
	"fmt"

	"github.com/loopgen/loopgen/bench/duel"
)

// suites is every suite, in the order in which they run.
var suites = []suite{echoSuite, idleSuite, acceptSuite, tlsSuite, httpSuite, jsonSuite, websocketSuite, kvSuite, tasksSuite, stagesSuite, metricsSuite}

// A suite is some contestants and the trials that they are put through.
type suite struct {
	name        string
	contestants []*contestant
	trials      []trial
}

// A trial measures fresh processes of some programs, and makes one table.
type trial interface {
	measure(ctx context.Context, programs []duel.Program, p pace) (table, error)
}

func (s suite) run(ctx context.Context, f field, p pace) error {
	fmt.Printf("## %s\n\n", s.name)
	for _, reason := range f.leftOut {
		fmt.Printf("Left out: %s.\n\n", reason)
	}
	if len(f.programs) == 0 {
		fmt.Print("No contestant to run.\n\n")
		return nil
	}
	for _, trial := range s.trials {
		t, err := trial.measure(ctx, f.programs, p)
		if err != nil {
			return err
		}
		fmt.Println(t)
	}
	return nil
}
