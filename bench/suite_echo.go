//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

// The line echo servers, which the idle and accept suites use too.
var (
	loopgenEcho = goServer("loopgen", "../examples/echo")
	gnetEcho    = goServer("gnet", "peers/echo/gnet", "poll_opt", "gc_opt")
	nbioEcho    = goServer("nbio", "peers/echo/nbio")
	netpollEcho = goServer("netpoll", "peers/echo/netpoll")
	netEcho     = goServer("net", "peers/echo/net")
	nettyEcho   = nettyServer("peers/echo/netty/Echo.java")
)

var echoLoad = duel.Pipelined{Exchange: duel.Line(64), Conns: 256, Depth: 1}

var echoSuite = suite{
	name:        "echo",
	contestants: []*contestant{loopgenEcho, ceiling, gnetEcho, nbioEcho, netpollEcho, netEcho, nettyEcho},
	trials: []trial{
		throughput{
			title:    "256 connections, 64-byte lines, 1 in flight",
			baseline: "gnet",
			unit:     "req",
			workload: echoLoad,
		},
		throughput{
			title:    "256 connections, 64-byte lines, 16 in flight",
			baseline: "gnet",
			unit:     "req",
			workload: duel.Pipelined{Exchange: duel.Line(64), Conns: 256, Depth: 16},
		},
	},
}
