//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

// gnetAccept goes without gc_opt, under which every close scans a table of
// 65,536 connections.
var gnetAccept = goServer("gnet", "peers/echo/gnet", "poll_opt")

var acceptSuite = suite{
	name:        "accept",
	contestants: []*contestant{loopgenEcho, ceiling, gnetAccept, nbioEcho, netpollEcho, netEcho, nettyEcho},
	trials: []trial{
		throughput{
			title:    "Connect, echo a 64-byte line and close, 64 in flight",
			baseline: "gnet",
			unit:     "conn",
			workload: duel.Churn{Exchange: duel.Line(64), InFlight: 64},
		},
	},
}
