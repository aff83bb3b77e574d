//go:build linux

package protocols

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/internal/testkit"
)

const turn = 5 * time.Millisecond

func BenchmarkModbus(b *testing.B) { benchmark(b, modbusMessages) }

func BenchmarkMQTT(b *testing.B) { benchmark(b, mqttMessages) }

func benchmark(b *testing.B, messages []message) {
	for _, m := range messages {
		b.Run(m.name, func(b *testing.B) {
			contestants := m.contestants(b)
			out := make([]byte, 0, 4096)
			b.Run("read", func(b *testing.B) {
				interleave(b, contestants, func(c contestant, n int) error { return c.read(m.frame, n) })
			})
			b.Run("write", func(b *testing.B) {
				interleave(b, contestants, func(c contestant, n int) error {
					_, err := c.write(out, n)
					return err
				})
			})
		})
	}
}

// interleave gives each contestant a turn in each round, as duel.Interleave does with
// servers, and compares the first with the others.
func interleave(b *testing.B, contestants []contestant, run func(c contestant, n int) error) {
	sample := func(c contestant, n int) duel.Sample {
		begin := time.Now()
		err := run(c, n)
		elapsed := time.Since(begin)
		testkit.Must(b, err)
		return duel.Sample{Requests: n, Elapsed: elapsed}
	}
	counts := make([]int, len(contestants))
	for i, c := range contestants {
		var best float64 // of several, since one may be interrupted
		for range 5 {
			best = max(best, sample(c, 2000).Rate())
		}
		counts[i] = 1 + int(best*turn.Seconds())
	}
	series := make([]duel.Series, len(contestants))
	for b.Loop() {
		for _, i := range rand.Perm(len(contestants)) {
			series[i] = append(series[i], sample(contestants[i], counts[i]))
		}
	}
	b.ReportMetric(0, "ns/op") // leaves out the time of a round
	for i, c := range contestants {
		b.ReportMetric(1e9/series[i].Median(duel.Sample.Rate), c.name+"-ns")
		ratio := series[0].Over(series[i])
		if i > 0 {
			b.ReportMetric(ratio.Median, c.name+"-x")
		}
		if c.name == hand {
			b.ReportMetric(ratio.Q1, c.name+"-x-q1")
			b.ReportMetric(ratio.Q3, c.name+"-x-q3")
		}
	}
}

func TestContestantsWriteWhatTheyRead(t *testing.T) {
	for _, m := range slices.Concat(modbusMessages, mqttMessages) {
		for _, c := range m.contestants(t) {
			t.Run(m.name+"/"+c.name, func(t *testing.T) {
				testkit.Must(t, c.read(m.frame, 2))
				out, err := c.write(nil, 2)
				if err != nil || !bytes.Equal(out, m.frame) {
					t.Fatalf("wrote %x, %v; want %x", out, err, m.frame)
				}
				if c.name != generated && c.name != hand {
					return
				}
				allocs := testing.AllocsPerRun(10, func() {
					_ = c.read(m.frame, 1) // both worked above
					_, _ = c.write(out, 1)
				})
				if allocs != 0 {
					t.Errorf("%v allocations", allocs)
				}
			})
		}
	}
}
