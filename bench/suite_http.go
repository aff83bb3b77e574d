//go:build linux

package main

import (
	"fmt"

	"github.com/loopgen/loopgen/bench/duel"
)

// clientFields are what a plain client sends with each request.
const clientFields = "Host: localhost:8080\r\nUser-Agent: loopgen-bench/1.0\r\nAccept: */*\r\nAccept-Encoding: gzip\r\nConnection: keep-alive\r\n"

// httpExchange leaves the header of the reply to the server, since its Date varies.
func httpExchange(request, body string) duel.Exchange {
	return duel.Exchange{Request: request, Reply: "HTTP/1.1 200 OK\r\n", Tail: "\r\n\r\n" + body}
}

// httpCeiling sends the same three fields as the other servers of x.
func httpCeiling(x duel.Exchange, contentType string) *contestant {
	x.Reply += fmt.Sprintf("Date: %s\r\nContent-Type: %s\r\nContent-Length: %d", someDate, contentType, len(x.Tail)-len("\r\n\r\n"))
	return cannedCeiling(x)
}

const (
	plainText = "text/plain; charset=utf-8"
	hello     = "Hello, World!"
	someDate  = "Mon, 02 Jan 2006 15:04:05 GMT"
)

var plaintext = httpExchange("GET /plaintext HTTP/1.1\r\n"+clientFields+"\r\n", hello)

var httpSuite = suite{
	name: "http",
	contestants: []*contestant{
		goServer("loopgen", "../examples/api"),
		goServer("loopgen-http1", "peers/http/http1"),
		goServer("loopgen-http", "peers/http/loopgen"),
		httpCeiling(plaintext, plainText),
		goServer("fasthttp", "peers/http/fasthttp"),
		goServer("nethttp", "peers/http/nethttp"),
		nettyServer("peers/http/netty/Plaintext.java", "netty-codec-http"),
	},
	trials: []trial{
		throughput{
			title:    "256 connections, GET /plaintext, 1 in flight",
			baseline: "fasthttp",
			unit:     "req",
			workload: duel.Pipelined{Exchange: plaintext, Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, GET /plaintext, 16 in flight",
			baseline: "fasthttp",
			unit:     "req",
			workload: duel.Pipelined{Exchange: plaintext, Conns: 256, Depth: 16},
		},
	},
}
