//go:build linux

package main

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/bench/peers/stages/pipeline"
)

func TestStagesPeersDoTheSameWork(t *testing.T) {
	frame := func(r pipeline.Reading) string { return string(r.Append(nil)) }
	sum := func(n uint64) string { return string(binary.LittleEndian.AppendUint64(nil, n)) }
	var (
		small  = frame(pipeline.Reading{Time: 5, Raw: 10, Sensor: 3})
		faulty = frame(pipeline.Reading{Time: 9, Raw: 10, Sensor: 3, Flags: pipeline.Faulty | pipeline.Ask})
		capped = frame(pipeline.Reading{Time: 2, Raw: 1 << 31, Sensor: 4, Flags: pipeline.Ask})
	)
	for _, peer := range stagesSuite.contestants {
		t.Run(peer.name, func(t *testing.T) {
			s := startPeer(t, peer)
			play(t, dialPeer(t, s), step{small + faulty + capped + capped[:7], sum(35 + 1002)}, step{capped[7:], sum(1002)})
			for _, w := range []readings{{perReply: 1}, {perReply: 4096}} {
				all, err := duel.Interleave(t.Context(), []*duel.Server{s}, w, 1, time.Millisecond)
				if err != nil || all[0][0].Requests == 0 || all[0][0].Requests%4096 != 0 {
					t.Errorf("%+v: got %+v, %v; want whole writes of 4096 messages", w, all, err)
				}
			}
		})
	}
}
