// Command soak runs the examples under mixed traffic on loopback, checks every
// reply, and fails if a server's memory, descriptors or goroutines grow. It
// reads /proc, so it needs Linux.
//
// By default it runs for ten minutes, with two loops in each server. A seed fixes what
// each client sends, but not the timing.
//
// # Traffic
//
//   - echo, proxy, chat, kv, gateway and api get short connections, pipelining, split
//     writes, large messages, half-closes, resets in mid-message, slow readers, and one
//     connection that lasts the whole run.
//   - chat, kv and gateway also pass messages between connections. api gets text, JSON,
//     uploads, downloads, WebSocket and scrapes of /metrics.
//   - A second api, on HTTP/2, and grpc get the like on up to 300 streams at once, from
//     net/http's and grpc-go's clients. grpc gets the four kinds of call, refusals,
//     messages over the limit, and deadlines that pass.
//   - statsd gets bursts of datagrams, whose reported sum must be exact.
//
// Each client waits 20 ms between steps, and longer to keep near 4 MiB a second. There
// is no TLS, and no overload.
//
// # Verdict
//
// The run has 20 rounds, of which five are a warm-up. After each the traffic stops, and
// each server is sampled after a collection, so the figures are what it retains and not
// its peak. The build adds a file to each example, with -overlay, that prints them on
// SIGUSR1. The least of the last three samples may exceed the median of rounds 6 to 10
// by 8 MiB of resident memory, 1 MiB of live heap (4 MiB on HTTP/2), 2,000 objects, 2
// goroutines other than idle workers, and no descriptor. Each server must then exit
// with 0 on SIGTERM, and have logged no panic.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"text/tabwriter"
	"time"
)

const (
	rounds = 20 // of traffic, each followed by a sample
	warmUp = 5  // rounds whose samples are not judged
	settle = 200 * time.Millisecond
)

func main() {
	duration := flag.Duration("duration", 10*time.Minute, "send traffic for this long")
	seed := flag.Uint64("seed", 1, "choose the traffic with this `number`")
	race := flag.Bool("race", false, "build the servers with the race detector, and do not judge their resident memory")
	flag.Parse()
	if flag.NArg() > 0 || *duration < rounds*time.Second {
		fmt.Fprintf(os.Stderr, "soak takes only flags, and a -duration of at least %ds\n", rounds)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *duration, *seed, *race)
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "soak failed, with -seed %d:\n%v\n", *seed, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, duration time.Duration, seed uint64, race bool) (err error) {
	dir, err := os.MkdirTemp("", "loopgen-soak-*")
	if err != nil {
		return err
	}
	f := &fleet{dir: dir, race: race}
	// The standing connections are still open, so each server has some to drain.
	defer func() { err = errors.Join(err, f.stop(), os.RemoveAll(dir)) }()
	fmt.Fprintln(os.Stderr, "building the examples")
	if err := errors.Join(f.build(ctx), ctx.Err()); err != nil {
		return err
	}
	if err := f.start(); err != nil {
		return err
	}
	if race { // whose shadow memory only grows
		for _, s := range f.servers {
			s.gauges[rss].slack = math.MaxInt32
		}
	}
	for i, w := range f.workers {
		w.rand = rand.New(rand.NewPCG(seed, uint64(i)))
	}
	for round := range rounds {
		if err := errors.Join(drive(ctx, f.workers, duration/rounds), ctx.Err()); err != nil {
			return err
		}
		time.Sleep(settle)
		progress := fmt.Sprintf("round %d of %d, heap KiB:", round+1, rounds)
		for _, s := range f.servers {
			if err := s.sample(); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			progress += fmt.Sprintf(" %s %d", s.name, s.samples[heap][round])
		}
		fmt.Fprintln(os.Stderr, progress)
	}
	return report(f.servers)
}

// drive runs the workers for a while, and returns once each has ended its step.
func drive(ctx context.Context, workers []*worker, d time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	errs := make([]error, len(workers))
	var running sync.WaitGroup
	for i, w := range workers {
		running.Go(func() {
			if err := w.run(ctx); err != nil {
				errs[i] = fmt.Errorf("%s: %w", w.server.name, err)
				cancel()
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

func report(servers []*server) (err error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	text := "server\tconnections\tchecked\tMiB"
	for _, g := range gauges {
		text += "\t" + g.name
	}
	for _, s := range servers {
		text += fmt.Sprintf("\n%s\t%d\t%d\t%d", s.name, s.connections.Load(), s.checked.Load(), s.bytes.Load()>>20)
		if s.checked.Load() == 0 {
			err = errors.Join(err, fmt.Errorf("%s: no reply was checked", s.name))
		}
		for i, g := range s.gauges {
			from, to, flat := g.judge(s.samples[i])
			text += fmt.Sprintf("\t%d -> %d", from, to)
			if !flat {
				err = errors.Join(err, fmt.Errorf("%s: %s grew by more than %d: %v", s.name, g.name, g.slack, s.samples[i]))
			}
		}
	}
	_, written := fmt.Fprintln(table, text)
	return errors.Join(err, written, table.Flush())
}
