//go:build linux

package main

import (
	"strings"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
)

var (
	websocketText = strings.Repeat("0123456789abcdef", 4)

	// websocketEcho is of text, so each server checks its UTF-8.
	websocketEcho = duel.Exchange{
		Request:   wstest.Client(wstest.Final|wstest.Text, websocketText),
		Reply:     wstest.Server(wstest.Text, websocketText),
		Handshake: &duel.Exchange{Request: wstest.Handshake("/ws"), Reply: "HTTP/1.1 101 Switching Protocols", Tail: "\r\n\r\n"},
	}

	loopgenWebSocket = goServer("loopgen", "peers/websocket/loopgen")
	nbioWebSocket    = goServer("nbio", "peers/websocket/nbio")
)

var websocketSuite = suite{
	name:        "websocket",
	contestants: []*contestant{loopgenWebSocket, cannedCeiling(websocketEcho), nbioWebSocket},
	trials: []trial{
		throughput{
			title:    "256 connections, text messages of 64 bytes, 1 in flight",
			baseline: "nbio",
			unit:     "msg",
			workload: duel.Pipelined{Exchange: websocketEcho, Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, text messages of 64 bytes, 16 in flight",
			baseline: "nbio",
			unit:     "msg",
			workload: duel.Pipelined{Exchange: websocketEcho, Conns: 256, Depth: 16},
		},
		footprint{Exchange: websocketEcho, Conns: 15000, Settle: time.Second, Watch: 3 * time.Second},
	},
}
