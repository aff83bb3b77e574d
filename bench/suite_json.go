//go:build linux

package main

import (
	"fmt"

	"github.com/loopgen/loopgen/bench/duel"
)

const noteFields = `"text":"Water the plants on Friday","tags":["home","weekly"]}`

var (
	getNote  = httpExchange("GET /notes/7 HTTP/1.1\r\n"+clientFields+"\r\n", `{"id":"7",`+noteFields)
	postNote = httpExchange(postJSON("/notes", "{"+noteFields), `{"id":"8",`+noteFields)
)

func postJSON(path, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, clientFields, len(body), body)
}

// jsonSuite measures routes that may block, though these do not. loopgen's are
// typed ones; bridge runs nethttp's own handlers as net/http routes.
var jsonSuite = suite{
	name: "json",
	contestants: []*contestant{
		goServer("loopgen", "peers/json/loopgen"),
		goServer("loopgen-bridge", "peers/json/bridge"),
		goServer("nethttp", "peers/json/nethttp"),
	},
	trials: []trial{
		throughput{
			title:    "256 connections, GET /notes/{id} with JSON out, 1 in flight",
			baseline: "nethttp",
			unit:     "req",
			workload: duel.Pipelined{Exchange: getNote, Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, POST /notes with JSON in and out, 1 in flight",
			baseline: "nethttp",
			unit:     "req",
			workload: duel.Pipelined{Exchange: postNote, Conns: 256, Depth: 1},
		},
	},
}
