//go:build linux

package main

import (
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

var idleSuite = suite{
	name:        "idle",
	contestants: echoSuite.contestants,
	trials: []trial{
		footprint{Exchange: duel.Line(64), Conns: 15000, Settle: time.Second, Watch: 3 * time.Second},
	},
}

var httpIdleSuite = suite{
	name:        "http-idle",
	contestants: httpSuite.contestants,
	trials: []trial{
		footprint{Exchange: plaintext, Conns: 15000, Settle: time.Second, Watch: 3 * time.Second},
	},
}

var grpcIdleSuite = suite{
	name:        "grpc-idle",
	contestants: grpcServers,
	trials: []trial{
		footprint{Call: &unaryCall, Conns: 15000, Settle: time.Second, Watch: 3 * time.Second},
	},
}
