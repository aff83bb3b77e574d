package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestFlatness(t *testing.T) {
	when := func(holds bool, n int) int {
		if holds {
			return n
		}
		return 0
	}
	for _, g := range gauges {
		over := g.slack + 1
		for name, c := range map[string]struct {
			at   func(round int) int
			flat bool
		}{
			"level":               {func(int) int { return 0 }, true},
			"growth in warm-up":   {func(r int) int { return min(r, warmUp) * over }, true},
			"a spike at the end":  {func(r int) int { return when(r == rounds-1, 9*over) }, true},
			"a step within slack": {func(r int) int { return when(r > 12, g.slack) }, true},
			"a step past slack":   {func(r int) int { return when(r > 12, over) }, false},
			"a slow leak":         {func(r int) int { return r * over / 9 }, false},
			"a leak and a spike":  {func(r int) int { return r*over + when(r == warmUp, 99*over) }, false},
		} {
			var samples []int
			for r := range rounds {
				samples = append(samples, 100+c.at(r))
			}
			if _, _, flat := g.judge(samples); flat != c.flat {
				t.Errorf("%s, %s: flat is %v for %v", g.name, name, flat, samples)
			}
		}
	}
}

func TestWrongRepliesFail(t *testing.T) {
	const head = " OK\r\nContent-Length: 2\r\n\r\n"
	for _, c := range []struct {
		exchange
		reply string
		right bool
	}{
		{exactly("", "ab"), "ab", true}, {exactly("", "ab"), "ax", false}, {exactly("", "ab"), "a", false},
		{ok("", "ab"), "HTTP/1.1 200" + head + "ab", true},
		{ok("", "ab"), "HTTP/1.1 200" + head + "ax", false},
		{ok("", "ab"), "HTTP/1.1 500" + head + "ab", false},
	} {
		if err := c.check(bufio.NewReader(strings.NewReader(c.reply))); (err == nil) != c.right {
			t.Errorf("%q: %v", c.reply, err)
		}
	}
}

// A fakeSession's calls all end with one error, if they get past midway.
type fakeSession struct {
	io.Closer
	err error
}

func (s fakeSession) next(*worker, int) call {
	return func(_ context.Context, midway func() error) error { return cmp.Or(midway(), s.err) }
}

func TestOnlyCallsThatAreGivenUpGoUnchecked(t *testing.T) {
	for treatment, want := range map[treatment]int64{{}: 4, {reset: true}: 2, {slow: true}: 4, {cutOff: true}: 0} {
		for _, wrong := range []error{nil, errors.New("wrong")} {
			near, _ := net.Pipe()
			w := &worker{server: new(server), rand: rand.New(rand.NewPCG(0, 0))}
			err := (&link{fakeSession{err: wrong}, &socket{Conn: near}, w}).play(treatment, 4, 64)
			if checked := w.server.checked.Load(); wrong == nil && checked != want || (err != nil) != (wrong != nil && want > 0) {
				t.Errorf("%+v, with calls that return %v: %d checked, and %v", treatment, wrong, checked, err)
			}
		}
	}
}

func TestBadStopsFail(t *testing.T) {
	for onTerm, want := range map[string]string{"exit 0": "", "exit 3": "exit status 3", "echo handler panicked; exit 0": "it logged handler panicked"} {
		s, err := startServer("sh", exec.Command("sh", "-c", "trap '"+onTerm+"' TERM; echo listener=a address=b; while sleep 0.02; do :; done"))
		testkit.Must(t, err)
		_, err = s.addr("a")
		stopped := s.stop()
		testkit.Must(t, err)
		if (stopped == nil) != (want == "") || stopped != nil && !strings.Contains(stopped.Error(), want) {
			t.Errorf("%s: got %v, want %q", onTerm, stopped, want)
		}
	}
}
