//go:build linux

package main

import (
	"encoding/xml"
	"slices"
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

func TestLeadIsOverTheBestRival(t *testing.T) {
	did := func(name string, requests int, p99 time.Duration) result {
		return result{name: name, series: duel.Series{{Requests: requests, Elapsed: time.Second, P99: p99}}}
	}
	results := []result{did("gnet", 100, 1), did("loopgen", 300, 4), did("ceiling", 600, 1), did("net", 200, 8)}
	if got, want := *(throughput{}).table(results, pace{}).lead, (lead{rival: "net", ratio: 1.5}); got != want {
		t.Errorf("by rate: got %v, want %v", got, want)
	}
	if got, want := *(throughput{byP99: true}).table(results, pace{}).lead, (lead{rival: "gnet", ratio: 0.25}); got != want {
		t.Errorf("by p99: got %v, want %v", got, want)
	}
	if got := (throughput{}).table(results[1:3], pace{}).lead; got != nil {
		t.Errorf("with no rival: got %v", got)
	}
}

func TestChart(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
		Paths []struct {
			D string `xml:"d,attr"`
		} `xml:"path"`
	}
	if err := xml.Unmarshal([]byte(chart([]lead{{"a <b>", "x&y", 2}, {"c", "z", 0.5}})), &svg); err != nil {
		t.Fatal(err)
	}
	if got, want := svg.Texts[len(svg.Texts)-4:], []string{"a <b>", "2.00x x&y", "c", "0.50x z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if bars := svg.Paths[len(svg.Paths)-2:]; bars[0].D != "M640 67H720.0" || bars[1].D != "M640 89H560.0" {
		t.Errorf("got %v, want a win and a loss of one length", bars)
	}
}
