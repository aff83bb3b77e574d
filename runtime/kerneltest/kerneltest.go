// Package kerneltest is for loopgen's own tests, and has no promise: any release
// may change or remove it. To test a server of yours, use package looptest.
//
// It gives the suites in internal/e2e, which cannot import runtime/internal, the
// little that they need from there: other kernels to run on, and a way to watch
// or fail a system call.
package kerneltest

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A Kernel is a poller and the socket calls that go with it.
type Kernel string

const (
	// Native is the platform's own.
	Native Kernel = "native"
	// BSDDoubles is the code for macOS and FreeBSD, on an imitation of their
	// system calls. Only Linux has it.
	BSDDoubles Kernel = "BSD doubles"
)

// ReusePortBalances is whether sockets that share a port also share its traffic.
const ReusePortBalances = sys.ReusePortBalances

var current = Native

// Current returns the kernel that servers now start on.
func Current() Kernel { return current }

// BSD reports whether the current kernel is a BSD, or imitates one.
func BSD() bool { return sys.Sockets.BSD }

// Use makes the process's servers start on k, until undo. No server may be
// running at either time.
func Use(k Kernel) (undo func()) {
	previous, open := current, sys.OpenPoller
	undoSockets := func() {}
	if k == BSDDoubles {
		undoSockets = useBSDDoubles()
	}
	current = k
	return func() {
		undoSockets()
		current, sys.OpenPoller = previous, open
	}
}

// RunOnEach calls run, which is usually testing.M's, on each kernel that the
// platform has. It returns the highest exit code.
func RunOnEach(run func() int) (code int) {
	for _, k := range kernels {
		fmt.Println("kernel:", k)
		undo := Use(k)
		code = max(code, run())
		undo()
	}
	return code
}

// CountTurns makes every loop that starts from now on add its turns to n, until
// the current kernel's Use is undone.
func CountTurns(n *atomic.Int64) {
	open := sys.OpenPoller
	sys.OpenPoller = func(locked bool) (poll.Poller, error) {
		p, err := open(locked)
		return countingPoller{p, n}, err
	}
}

type countingPoller struct {
	poll.Poller
	turns *atomic.Int64
}

func (p countingPoller) Wait(timeout time.Duration) ([]poll.Event, error) {
	p.turns.Add(1)
	return p.Poller.Wait(timeout)
}
