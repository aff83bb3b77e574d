//go:build linux

package main

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

func TestOptionsChooseContestants(t *testing.T) {
	o, err := parseOptions([]string{"-only", "net,gnet", "-add", "old=./echo -listen={port}", "idle"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range o.suites {
		for _, c := range o.contestants(s) {
			got = append(got, s.name+"/"+c.name)
		}
	}
	if want := []string{"idle/gnet", "idle/net", "idle/old"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"ecko":                        `no suite "ecko": choose from echo, `,
		"echo -rounds 3":              "after any flags",
		"-rounds 0":                   "must be positive",
		"-slice -1s":                  "must be positive",
		"-only gnat":                  `no contestant "gnat": choose from loopgen, `,
		"-add old=./echo":             "with {port} in the command",
		"-add ={port}":                "want NAME=COMMAND",
		"-add gnet={port}":            `"gnet" is taken`,
		"-add a={port} -add a={port}": `"a" is taken`,
	} {
		if _, err := parseOptions(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestMissingPeersAreLeftOut(t *testing.T) {
	f, err := newBuilder(t.TempDir()).field(t.Context(), []*contestant{
		{name: "a", needs: []string{"sh", "no-such-compiler"}, build: []string{"false"}},
		{name: "b", needs: []string{"/no/such.jar"}, build: []string{"false"}},
		{name: "c", needs: []string{"sh"}, build: []string{"true"}},
	})
	want := []string{"a, because no-such-compiler is not installed", "b, because /no/such.jar is not installed"}
	if err != nil || !slices.Equal(f.leftOut, want) || len(f.programs) != 1 {
		t.Errorf("got %+v, %v; want one program, and %q", f, err, want)
	}
}

func TestFailedBuildIsAnError(t *testing.T) {
	broken := &contestant{name: "a", needs: []string{"sh"}, build: []string{"sh", "-c", "echo bad syntax; exit 1"}}
	_, err := newBuilder(t.TempDir()).field(t.Context(), []*contestant{broken})
	if want := "building a: exit status 1\nbad syntax\n"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestThroughputTable(t *testing.T) {
	did := func(name string, requests int) result {
		sample := duel.Sample{Requests: requests, Elapsed: time.Second, CPU: time.Second / 2, P50: time.Millisecond, P99: 3 * time.Millisecond}
		return result{name, duel.Series{sample}, 3 << 19}
	}
	trial, p := throughput{title: "Title", baseline: "gnet", unit: "req"}, pace{1, time.Second}

	got := trial.table([]result{did("a|b", 1500), did("ceiling", 2000), did("gnet", 1000)}, p).String()
	want := `### Title (1 rounds of 1s)

| Server  | Over gnet |    Q1 |    Q3 | Of ceiling | req/s | CPU ns/req | Busy | p50 µs | p99 µs | RSS MiB |
|---------|----------:|------:|------:|-----------:|------:|-----------:|-----:|-------:|-------:|--------:|
| a\|b    |     1.500 | 1.500 | 1.500 |      0.750 |  1500 |     333333 | 0.50 |   1000 |   3000 |     1.5 |
| ceiling |     2.000 | 2.000 | 2.000 |      1.000 |  2000 |     250000 | 0.50 |   1000 |   3000 |     1.5 |
| gnet    |     1.000 | 1.000 | 1.000 |      0.500 |  1000 |     500000 | 0.50 |   1000 |   3000 |     1.5 |
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}

	rows := trial.table([]result{did("new", 1500), did("old", 750)}, p).rows
	if rows[0][1] != "Over new" || rows[2][1] != "0.500" || rows[2][4] != "-" {
		t.Errorf("without the baseline and the ceiling: got %q", rows)
	}
}
