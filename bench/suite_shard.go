//go:build linux

package main

import (
	"fmt"
	"strings"

	"github.com/loopgen/loopgen/bench/duel"
)

// shardSets are kvSet for keys of the same length, which either proxy spreads over both upstreams.
var shardSets = func() (requests []string) {
	for i := range 256 {
		requests = append(requests, strings.Replace(kvSet.Request, "some:key", fmt.Sprintf("key:%04d", i), 1))
	}
	return requests
}()

var (
	loopgenShard = func() *contestant {
		c := goServer("loopgen", "../examples/shard")
		c.run = append(c.run, "-upstream", upstreamsMark)
		return c
	}()
	twemproxyShard = &contestant{
		name:   "twemproxy",
		needs:  []string{"/usr/sbin/nutcracker"},
		build:  []string{"mkdir", outMark},
		run:    []string{"sh", "peers/shard/twemproxy.sh", outMark, duel.PortMark, upstreamsMark},
		warmUp: nativeWarmUp,
	}
)

var shardSuite = suite{
	name:        "shard",
	contestants: []*contestant{loopgenShard, twemproxyShard},
	// Real servers would leave the load too little of its core to keep a proxy busy.
	upstream: cannedCeiling(kvSet),
	trials: []trial{
		throughput{
			title:    "256 connections, SET through a proxy of two servers, 1 in flight",
			baseline: "twemproxy",
			unit:     "req",
			workload: duel.Pipelined{Exchange: kvSet, Requests: shardSets, Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, SET through a proxy of two servers, 16 in flight",
			baseline: "twemproxy",
			unit:     "req",
			workload: duel.Pipelined{Exchange: kvSet, Requests: shardSets, Conns: 256, Depth: 16},
		},
	},
}
