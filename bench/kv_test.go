//go:build linux

package main

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/duel"
)

// The load sees only +OK, which a server that stored nothing could also say.
func TestKVPeersStoreWhatTheyAreSent(t *testing.T) {
	const get = "*2\r\n$3\r\nGET\r\n$8\r\nsome:key\r\n"
	for _, peer := range []*contestant{loopgenKV, redisKV, redconKV} {
		t.Run(peer.name, func(t *testing.T) {
			play(t, dialPeer(t, startPeer(t, peer)),
				step{get, "$-1\r\n"},
				step{"SET some:key old\r\n", "+OK\r\n"},
				step{strings.Repeat(kvSet.Request, 16), strings.Repeat(kvSet.Reply, 16)},
				step{get, "$16\r\n0123456789abcdef\r\n"},
			)
		})
	}
}

func TestCannedCeilingAnswersEachWholeRequest(t *testing.T) {
	const reply = "\x00\xffr"
	x := duel.Exchange{Request: "1234", Reply: "\x00\xff", Tail: "r"}
	requests := []step{{"123412", reply}, {"34123412341", reply + reply + reply}, {strings.Repeat("2341", 50000), strings.Repeat(reply, 50000)}}
	for name, handshake := range map[string]*duel.Exchange{"plain": nil, "handshake": {Request: "hello", Reply: "hi"}} {
		t.Run(name, func(t *testing.T) {
			x.Handshake = handshake
			s := startPeer(t, cannedCeiling(x))
			for range 2 { // the second gets the descriptor of the first, which ends in mid-request
				c := dialPeer(t, s)
				if handshake != nil {
					play(t, c, step{"hello", "hi"})
				}
				play(t, c, requests...)
				if err := c.(*net.TCPConn).CloseWrite(); err != nil {
					t.Fatal(err)
				}
				if rest, err := io.ReadAll(c); err != nil || len(rest) > 0 {
					t.Fatalf("got %.40q and %v after the last reply", rest, err)
				}
			}
		})
	}
}
