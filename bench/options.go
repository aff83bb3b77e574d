//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

type options struct {
	pace
	suites []suite
	only   []string
	added  []*contestant
	chart  string
}

// pace is how finely servers are interleaved.
type pace struct {
	rounds int
	slice  time.Duration
}

// parseOptions reads the command line. For -h it writes the usage to help and
// returns flag.ErrHelp.
func parseOptions(args []string, help io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.IntVar(&o.rounds, "rounds", 60, "slices measured for each server")
	flags.DurationVar(&o.slice, "slice", 50*time.Millisecond, "length of a slice")
	flags.StringVar(&o.chart, "chart", "", "draw loopgen's wins and losses in this SVG `FILE`")
	flags.Func("only", "run only the contestants in `NAME,NAME`, and those of -add", func(list string) error {
		o.only = append(o.only, strings.Split(list, ",")...)
		return nil
	})
	flags.Func("add", "also run `NAME=COMMAND`, a server that listens on 127.0.0.1:{port}; may be repeated", o.add)

	var suiteNames []string
	for _, s := range suites {
		suiteNames = append(suiteNames, s.name)
	}
	if err := flags.Parse(args); err != nil {
		if errors.Is(err, flag.ErrHelp) {
			_, _ = fmt.Fprintf(help, "usage: go run . [flags] [%s]...\n", strings.Join(suiteNames, "|"))
			flags.SetOutput(help)
			flags.PrintDefaults()
		}
		return o, err
	}
	if o.rounds < 1 || o.slice <= 0 {
		return o, errors.New("-rounds and -slice must be positive")
	}
	for _, name := range flags.Args() {
		i := slices.Index(suiteNames, name)
		if i < 0 {
			return o, fmt.Errorf("no suite %q: choose from %s, after any flags", name, strings.Join(suiteNames, ", "))
		}
		o.suites = append(o.suites, suites[i])
	}
	if o.suites == nil {
		o.suites = suites
	}
	return o, o.checkNames()
}

func (o *options) add(arg string) error {
	name, command, _ := strings.Cut(arg, "=")
	if name == "" || !strings.Contains(command, duel.PortMark) {
		return fmt.Errorf("want NAME=COMMAND, with %s in the command", duel.PortMark)
	}
	o.added = append(o.added, shellCommand(name, command))
	return nil
}

func (o *options) checkNames() error {
	var names []string
	for _, s := range o.suites {
		for _, c := range s.contestants {
			if !slices.Contains(names, c.name) {
				names = append(names, c.name)
			}
		}
	}
	for _, c := range o.added {
		if slices.Contains(names, c.name) {
			return fmt.Errorf("-add: the name %q is taken", c.name)
		}
		names = append(names, c.name)
	}
	for _, name := range o.only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("-only: no contestant %q: choose from %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

// contestants returns those to run in s.
func (o *options) contestants(s suite) []*contestant {
	chosen := slices.DeleteFunc(slices.Clone(s.contestants), func(c *contestant) bool {
		return o.only != nil && !slices.Contains(o.only, c.name)
	})
	return append(chosen, o.added...)
}
