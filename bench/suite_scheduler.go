//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/loopgen/loopgen/bench/duel"
)

// schedulerSuite is the echo where Go's scheduler has more to do than to run one
// loop on one P.
var schedulerSuite = suite{
	name:        "scheduler",
	contestants: []*contestant{goServer("loopgen", "peers/echo/loopgen"), gnetEcho, netEcho},
	trials: []trial{
		scheduled{procs: 4, loops: 1, throughput: throughput{title: "One loop and three spare Ps, on one core"}},
		scheduled{procs: 2, loops: 2, throughput: throughput{title: "Two loops, on two cores shared with the load", bothCores: true}},
		scheduled{procs: 1, loops: 1, hogs: 1, throughput: throughput{title: "One loop and a CPU-bound goroutine, on one P", stretch: 4}},
	},
}

// scheduled is echoLoad on servers with so many Ps, loops and CPU-bound goroutines.
type scheduled struct {
	procs, loops, hogs int
	throughput
}

func (s scheduled) measure(ctx context.Context, programs []duel.Program, p pace) (table, error) {
	programs = slices.Clone(programs)
	for i := range programs {
		programs[i].Restless = s.hogs > 0
		programs[i].Args = slices.Concat(
			[]string{"env", fmt.Sprint("GOMAXPROCS=", s.procs)},
			programs[i].Args,
			[]string{fmt.Sprint("-threads=", s.loops), fmt.Sprint("-hogs=", s.hogs)},
		)
	}
	s.baseline, s.unit, s.workload = "gnet", "req", echoLoad
	return s.throughput.measure(ctx, programs, p)
}
