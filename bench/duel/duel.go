//go:build linux

package duel

import (
	"context"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"
)

// A Workload opens a Load on the server at a loopback port.
type Workload interface {
	Open(port int) (Load, error)
}

// A Load is the clients of one server.
type Load interface {
	// Run keeps the server busy for d, then waits for the last replies.
	Run(d time.Duration) (Sample, error)
	Close()
}

// Interleave warms each server up, then loads them in turn, in a new order each
// round. It returns a Series for each server.
func Interleave(ctx context.Context, servers []*Server, w Workload, rounds int, slice time.Duration) ([]Series, error) {
	loads := make([]Load, len(servers))
	for i, s := range servers {
		load, err := s.warmUp(ctx, w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
		defer load.Close()
		loads[i] = load
	}
	series := make([]Series, len(servers))
	for range rounds {
		for _, i := range rand.Perm(len(servers)) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			sample, err := servers[i].sample(loads[i], slice)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", servers[i].Name, err)
			}
			series[i] = append(series[i], sample)
		}
	}
	return series, nil
}

// warmUp opens w and runs it in bursts like those to be measured, so that a JIT
// compiler has also seen the load start and stop.
func (s *Server) warmUp(ctx context.Context, w Workload) (Load, error) {
	s.signalIfRestless(syscall.SIGCONT)
	load, err := w.Open(s.Port)
	if err != nil {
		return nil, err
	}
	for begin := time.Now(); time.Since(begin) < s.WarmUp; {
		if err = ctx.Err(); err == nil {
			_, err = s.sample(load, min(s.WarmUp, 50*time.Millisecond))
		}
		if err != nil {
			load.Close()
			return nil, err
		}
	}
	return load, nil
}

func (s *Server) sample(load Load, d time.Duration) (Sample, error) {
	s.signalIfRestless(syscall.SIGCONT)
	defer s.signalIfRestless(syscall.SIGSTOP)
	before, err := s.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	sample, err := load.Run(d)
	if err != nil {
		return Sample{}, err
	}
	time.Sleep(time.Millisecond) // the kernel books CPU time when the server sleeps
	after, err := s.cpuTime()
	sample.CPU = after - before
	return sample, err
}
