//go:build linux

package main

import (
	"testing"

	"github.com/loopgen/loopgen/internal/testkit/wstest"
)

// The load sends one message over and over, which a server need not parse to answer.
func TestWebSocketPeersSpeakTheProtocol(t *testing.T) {
	for _, peer := range []*contestant{loopgenWebSocket, nbioWebSocket} {
		t.Run(peer.name, func(t *testing.T) {
			play(t, dialPeer(t, startPeer(t, peer)),
				step{websocketEcho.Handshake.Request, wstest.Accepted + "\r\n"},
				step{websocketEcho.Request, websocketEcho.Reply},
				step{wstest.Client(wstest.Binary, "a") + wstest.Client(wstest.Final|wstest.Continuation, "\xff"), wstest.Server(wstest.Binary, "a\xff")},
				step{wstest.Client(wstest.Final|wstest.Text, "\xff"), "\x88"}, // a Close frame
			)
		})
	}
}
