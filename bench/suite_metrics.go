//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/bench/duel"
)

// metricsSuite is the cost of a spec's admin: the counters and the stall detector.
var metricsSuite = suite{
	name:        "metrics",
	contestants: []*contestant{withoutAdmin("kv"), withAdmin("kv"), withoutAdmin("api"), withAdmin("api")},
	trials: []trial{
		adminCost("kv", "SET", kvSet, 1), adminCost("kv", "SET", kvSet, 16),
		adminCost("api", "GET /plaintext", plaintext, 1), adminCost("api", "GET /plaintext", plaintext, 16),
	},
}

func withAdmin(example string) *contestant {
	c := goServer(example+"-admin", "../examples/"+example)
	c.run = append(c.run, "-admin", "127.0.0.1:0")
	return c
}

func withoutAdmin(example string) *contestant {
	c := goServer(example+"-bare", "")
	c.build = []string{"sh", "peers/metrics/without-admin.sh", example, outMark}
	return c
}

func adminCost(example, request string, x duel.Exchange, depth int) trial {
	return among{example + "-", throughput{
		title:    fmt.Sprintf("256 connections, %s, %d in flight", request, depth),
		baseline: example + "-bare",
		unit:     "req",
		workload: duel.Pipelined{Exchange: x, Conns: 256, Depth: depth},
	}}
}

// among is a trial for only the programs whose names have a prefix.
type among struct {
	prefix string
	throughput
}

func (a among) measure(ctx context.Context, programs []duel.Program, p pace) (table, error) {
	programs = slices.DeleteFunc(slices.Clone(programs), func(p duel.Program) bool { return !strings.HasPrefix(p.Name, a.prefix) })
	if len(programs) == 0 {
		return table{title: a.title, rows: [][]string{{"No contestant is named " + a.prefix + "*"}}}, nil
	}
	return a.throughput.measure(ctx, programs, p)
}
