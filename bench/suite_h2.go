//go:build linux

package main

import (
	"bytes"
	"encoding/hex"
	"strconv"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/loopgen/loopgen/bench/duel"
)

// h2Ceiling is the most that a server of call can do. Its head has the fields in pairs of name and value.
func h2Ceiling(call duel.Call, pairs ...string) *contestant {
	// A Buffer takes everything, so nothing here can fail.
	block := func(pairs ...string) []byte {
		var b bytes.Buffer
		encoder := hpack.NewEncoder(&b)
		for i := 0; i < len(pairs); i += 2 {
			_ = encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1], Sensitive: true}) // which keeps it out of the table
		}
		return b.Bytes()
	}
	var frames bytes.Buffer
	framer := http2.NewFramer(&frames, nil)
	_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block(pairs...), EndHeaders: true})
	_ = framer.WriteData(1, !call.GRPC, []byte(call.Replies[0]))
	if call.GRPC {
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block("grpc-status", "0"), EndHeaders: true, EndStream: true})
	}
	c := *ceiling
	c.build = []string{"cc", "-O2", "-o", outMark, "peers/ceiling/h2.c"}
	c.run = []string{outMark, duel.PortMark, hex.EncodeToString(frames.Bytes())}
	return &c
}

var h2o = &contestant{
	name:   "h2o",
	needs:  []string{"cc", "/usr/include/h2o.h", "/usr/include/openssl/ssl.h"},
	build:  []string{"cc", "-O2", "-o", outMark, "peers/h2/h2o/plaintext.c", "-lh2o-evloop"},
	run:    []string{outMark, duel.PortMark},
	warmUp: nativeWarmUp,
}

var h2Plaintext = duel.Call{Path: "/plaintext", Replies: []string{hello}}

var h2Suite = suite{
	name: "h2",
	contestants: []*contestant{
		goServer("loopgen", "peers/http/loopgen"),
		h2Ceiling(h2Plaintext, ":status", "200", "date", someDate, "content-type", plainText, "content-length", strconv.Itoa(len(hello))),
		h2o,
		nettyServer("peers/h2/netty/Plaintext.java", "netty-codec-http", "netty-codec-http2", "netty-handler"),
		goServer("nethttp", "peers/http/nethttp").with("-h2c"),
	},
	trials: []trial{
		throughput{
			title:    "64 connections, GET /plaintext on HTTP/2, 16 in flight",
			baseline: "h2o",
			unit:     "req",
			workload: duel.Multiplexed{Call: h2Plaintext, Conns: 64, Depth: 16},
			stretch:  2,
		},
		throughput{
			title:    "256 connections, GET /plaintext on HTTP/2, 1 in flight",
			baseline: "h2o",
			unit:     "req",
			workload: duel.Multiplexed{Call: h2Plaintext, Conns: 256, Depth: 1},
		},
	},
}
