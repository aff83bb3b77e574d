//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/duel"
)

// The load sees only +OK, which a proxy that forwarded nothing could also say.
func TestShardPeersSpreadTheLoadsKeys(t *testing.T) {
	for _, peer := range []*contestant{loopgenShard, twemproxyShard} {
		t.Run(peer.name, func(t *testing.T) {
			servers := []*duel.Server{startPeer(t, redisKV), startPeer(t, redisKV)}
			proxy := *peer
			proxy.run = filled(peer.run, upstreamsMark, fmt.Sprintf("127.0.0.1:%d,127.0.0.1:%d", servers[0].Port, servers[1].Port))
			play(t, dialPeer(t, startPeer(t, &proxy)), step{strings.Join(shardSets, ""), strings.Repeat(kvSet.Reply, len(shardSets))})
			for _, s := range servers {
				play(t, dialPeer(t, s), step{"DBSIZE\r\n", fmt.Sprintf(":%d\r\n", len(shardSets)/2)})
			}
		})
	}
}
