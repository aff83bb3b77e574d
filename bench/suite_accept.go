//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

var acceptSuite = suite{
	name:        "accept",
	contestants: echoServers,
	trials: []trial{
		throughput{
			title:    "Connect, echo a 64-byte line and close, 64 in flight",
			baseline: "gnet",
			unit:     "conn",
			workload: duel.Churn{Exchange: duel.Line(64), InFlight: 64},
		},
	},
}
