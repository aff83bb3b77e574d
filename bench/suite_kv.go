//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

// kvSet overwrites one key, as redis-benchmark does by default. So the suite
// measures a server's path from socket to socket, and not its cache misses.
var kvSet = duel.Exchange{
	Request: "*3\r\n$3\r\nSET\r\n$8\r\nsome:key\r\n$16\r\n0123456789abcdef\r\n",
	Reply:   "+OK\r\n",
}

var (
	loopgenKV = goServer("loopgen", "../examples/kv")
	redconKV  = goServer("redcon", "peers/kv/redcon")
	redisKV   = &contestant{
		name:   "redis",
		needs:  []string{"redis-server"},
		build:  []string{"mkdir", outMark}, // where there is no dump to load
		run:    []string{"redis-server", "--bind", "127.0.0.1", "--port", duel.PortMark, "--dir", outMark, "--save", "", "--appendonly", "no"},
		warmUp: nativeWarmUp,
	}
)

var kvSuite = suite{
	name:        "kv",
	contestants: []*contestant{loopgenKV, cannedCeiling(kvSet), redisKV, redconKV},
	trials: []trial{
		throughput{
			title:    "256 connections, SET of 16 bytes to one key, 1 in flight",
			baseline: "redis",
			unit:     "req",
			workload: duel.Pipelined{Exchange: kvSet, Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, SET of 16 bytes to one key, 16 in flight",
			baseline: "redis",
			unit:     "req",
			workload: duel.Pipelined{Exchange: kvSet, Conns: 256, Depth: 16},
		},
	},
}
