//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/bench/duel"
)

const (
	// upstreamsMark stands, in a proxy's command, for its servers' addresses with commas between.
	upstreamsMark = "{upstreams}"
	upstreams     = 2
)

// startUpstreams returns the programs with the addresses filled in. All have the same
// upstreams, which inherit this process's core.
func (f field) startUpstreams(ctx context.Context) (programs []duel.Program, stop func(), _ error) {
	var servers []*duel.Server
	stop = func() {
		for _, s := range servers {
			s.Stop()
		}
	}
	if f.upstream == nil {
		return f.programs, stop, nil
	}
	var addrs []string
	for range upstreams {
		s, err := duel.Start(ctx, *f.upstream)
		if err != nil {
			stop()
			return nil, nil, err
		}
		servers, addrs = append(servers, s), append(addrs, fmt.Sprint("127.0.0.1:", s.Port))
	}
	programs = slices.Clone(f.programs)
	for i, p := range programs {
		programs[i].Args = filled(p.Args, upstreamsMark, strings.Join(addrs, ","))
	}
	return programs, stop, nil
}
