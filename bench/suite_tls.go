//go:build linux

package main

import (
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

var tlsSuite = suite{
	name:        "tls",
	contestants: []*contestant{goServer("loopgen", "peers/tls/loopgen"), goServer("net", "peers/tls/net")},
	trials: []trial{
		throughput{
			title:    "TLS 1.3, 256 connections, 64-byte lines, 1 in flight",
			baseline: "net",
			unit:     "req",
			workload: duel.Secured{Exchange: duel.Line(64), Conns: 256, Depth: 1},
		},
		throughput{
			title:    "TLS 1.3, 256 connections, 64-byte lines, 16 in flight",
			baseline: "net",
			unit:     "req",
			workload: duel.Secured{Exchange: duel.Line(64), Conns: 256, Depth: 16},
		},
		footprint{Exchange: duel.Line(64), Conns: 15000, Secured: true, Settle: time.Second, Watch: 3 * time.Second},
	},
}
