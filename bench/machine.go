//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/bench/duel"
)

const serverCore, loadCore = 0, 1

// prepareMachine moves this process to the load's core, and lets it and the
// servers open as many files as they may.
func prepareMachine() error {
	var cores unix.CPUSet
	if err := unix.SchedGetaffinity(0, &cores); err != nil {
		return err
	}
	if !cores.IsSet(serverCore) || !cores.IsSet(loadCore) {
		return fmt.Errorf("needs cores %d and %d, but may not run on both", serverCore, loadCore)
	}
	runtime.GOMAXPROCS(1)
	pin := exec.Command("taskset", "-a", "-c", "-p", strconv.Itoa(loadCore), strconv.Itoa(os.Getpid()))
	if out, err := pin.CombinedOutput(); err != nil {
		return fmt.Errorf("pinning the load: %w\n%s", err, out)
	}

	// Go raises its own limit, but gives children the old one unless it is set again.
	var files unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &files); err != nil {
		return err
	}
	files.Cur = files.Max
	return unix.Setrlimit(unix.RLIMIT_NOFILE, &files)
}

// startPinned starts p on the servers' core.
func startPinned(ctx context.Context, p duel.Program) (*duel.Server, error) {
	return startOn(ctx, p, strconv.Itoa(serverCore))
}

// startOnBothCores also gives p the load's core.
func startOnBothCores(ctx context.Context, p duel.Program) (*duel.Server, error) {
	return startOn(ctx, p, fmt.Sprintf("%d,%d", serverCore, loadCore))
}

func startOn(ctx context.Context, p duel.Program, cores string) (*duel.Server, error) {
	p.Args = append([]string{"taskset", "-c", cores}, p.Args...)
	return duel.Start(ctx, p)
}
