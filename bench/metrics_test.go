//go:build linux

package main

import (
	"debug/buildinfo"
	"strings"
	"testing"
)

// Two servers that both had admin would show it to cost nothing.
func TestMetricsSuiteComparesWithAndWithout(t *testing.T) {
	b := newBuilder(t.TempDir())
	for _, c := range metricsSuite.contestants {
		p, err := b.program(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		info, err := buildinfo.ReadFile(p.Args[0])
		if err != nil {
			t.Fatal(err)
		}
		if has := strings.Contains(info.String(), "prometheus/client_golang"); has != strings.HasSuffix(c.name, "-admin") {
			t.Errorf("%s links Prometheus: %v", c.name, has)
		}
	}
}
