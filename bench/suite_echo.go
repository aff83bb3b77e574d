//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

var echoPeers = []*contestant{
	goServer("gnet", "peers/echo/gnet", "poll_opt", "gc_opt"),
	goServer("nbio", "peers/echo/nbio"),
	goServer("netpoll", "peers/echo/netpoll"),
	goServer("net", "peers/echo/net"),
	nettyServer("peers/echo/netty/Echo.java"),
}

var echoServers = append([]*contestant{goServer("loopgen", "../examples/echo"), ceiling}, echoPeers...)

var echoSuite = suite{
	name:        "echo",
	contestants: echoServers,
	trials: []trial{
		throughput{
			title:    "256 connections, 64-byte lines, 1 in flight",
			baseline: "gnet",
			unit:     "req",
			workload: duel.Pipelined{Exchange: duel.Line(64), Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, 64-byte lines, 16 in flight",
			baseline: "gnet",
			unit:     "req",
			workload: duel.Pipelined{Exchange: duel.Line(64), Conns: 256, Depth: 16},
		},
	},
}
