//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

// edgesSuite is the echo under the loads that favour an event loop least.
var edgesSuite = suite{
	name:        "edges",
	contestants: []*contestant{loopgenEcho, gnetEcho, netEcho, ceiling, nbioEcho, netpollEcho, nettyEcho},
	trials: []trial{
		throughput{
			title:    "1 connection, 64-byte lines, 1 in flight",
			baseline: "gnet",
			unit:     "req",
			workload: duel.Pipelined{Exchange: duel.Line(64), Conns: 1, Depth: 1},
		},
		throughput{
			title:    "5000 connections, 64-byte lines, 1 in flight",
			baseline: "gnet",
			unit:     "req",
			workload: duel.Pipelined{Exchange: duel.Line(64), Conns: 5000, Depth: 1},
			stretch:  4, // so that each connection has several turns
			most:     3, // the load holds every server's connections, within 20,000 descriptors
		},
		throughput{
			title:    "256 connections, 16 KiB lines, 1 in flight",
			baseline: "gnet",
			unit:     "req",
			workload: duel.Pipelined{Exchange: duel.Line(16 << 10), Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, p99 at 20,000 requests a second",
			baseline: "gnet",
			unit:     "req",
			workload: duel.Paced{Exchange: duel.Line(64), Conns: 256, Rate: 20000},
			stretch:  4, // so that some forty requests lie beyond the p99
			byP99:    true,
		},
	},
}
