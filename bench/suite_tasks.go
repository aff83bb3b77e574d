//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

var tasksSuite = suite{
	name: "tasks",
	contestants: []*contestant{
		goServer("loopgen", "peers/tasks/loopgen"),
		goServer("gnet", "peers/tasks/gnet", "poll_opt", "gc_opt"),
	},
	trials: []trial{
		relay("Two loops post a task back and forth, 1 in flight", duel.Relay{InFlight: 1, Hops: 500}),
		relay("Two loops post tasks back and forth, 32 in flight", duel.Relay{InFlight: 32, Hops: 200}),
		relay("Two loops post tasks back and forth, 4096 in flight", duel.Relay{InFlight: 4096, Hops: 16}),
	},
}

func relay(title string, w duel.Relay) trial {
	return throughput{title: title, baseline: "gnet", unit: "task", workload: w, bothCores: true}
}
