//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	o, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err == nil {
		err = run(o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "loopgen-bench-")
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil {
			err = context.Cause(ctx) // not the failure of a server that the signal killed
		}
		err = errors.Join(err, os.RemoveAll(dir))
	}()

	// Everything is built first, while every core may still be used.
	b := newBuilder(dir)
	fields := make([]field, len(o.suites))
	for i, s := range o.suites {
		if fields[i], err = b.fieldBefore(ctx, s.upstream, o.contestants(s)); err != nil {
			return err
		}
	}
	if err := prepareMachine(); err != nil {
		return err
	}
	var leads []lead
	for i, s := range o.suites {
		more, err := s.run(ctx, fields[i], o.pace)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		leads = append(leads, more...)
	}
	if o.chart == "" {
		return nil
	}
	return os.WriteFile(o.chart, []byte(chart(leads)), 0o666)
}
