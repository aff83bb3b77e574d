//go:build linux

package main

import (
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

// The load itself checks each reply against the number of tasks that it asked for.
func TestTaskPeersRunEveryTask(t *testing.T) {
	for _, peer := range tasksSuite.contestants {
		t.Run(peer.name, func(t *testing.T) {
			servers := []*duel.Server{startPeer(t, peer)}
			for _, w := range []duel.Relay{{InFlight: 1, Hops: 7}, {InFlight: 2000, Hops: 4}} {
				all, err := duel.Interleave(t.Context(), servers, w, 1, time.Millisecond)
				if err != nil || all[0][0].Requests < w.InFlight*w.Hops {
					t.Errorf("%+v: got %+v, %v", w, all, err)
				}
			}
		})
	}
}
