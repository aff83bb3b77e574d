package executor

import (
	"reflect"
	"runtime"
	"slices"
)

// Goroutines have no identity, so a call that is about to wait looks at its stack
// to find whether it would be waiting for itself.

func nameOf[F any](function F) string {
	return runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
}

// LoopFunction names the function at the bottom of every loop's stack.
func LoopFunction() string { return nameOf((*Loop).run) }

// OnLoop reports whether the caller is on some event loop.
func OnLoop() bool { return calledFrom(LoopFunction()) }

// HoldsLoop reports whether some event loop is waiting for the caller.
func HoldsLoop() bool { return OnLoop() || inHold() }

func inHold() bool { return calledFrom(nameOf((*Tenant).Hold)) }

// Awaited calls f, which is users' code that a shutdown waits for, off the loops.
func Awaited(f func() error) error { return Try(f) }

// HoldsUpShutdown reports whether the caller is on a loop, or inside Awaited.
func HoldsUpShutdown() bool { return calledFrom(LoopFunction(), nameOf(Awaited)) }

// Inside reports whether the caller was reached through that function.
func Inside[F any](function F) bool { return calledFrom(nameOf(function)) }

// refuseGoexit ends the program, as a panic would. Goexit cannot be recovered
// from, and would leave the loop in mid-turn and its connections hanging.
func (l *Loop) refuseGoexit() {
	if calledFrom(nameOf(runtime.Goexit)) {
		panic("loop: runtime.Goexit was called on loop " + l.Name + "; in a test, use t.Error in handlers and tasks, not t.Fatal or t.Skip")
	}
}

func calledFrom(functions ...string) bool {
	var pcs [32]uintptr
	for skip := 0; ; skip += len(pcs) {
		n := runtime.Callers(skip, pcs[:])
		for frames, more := runtime.CallersFrames(pcs[:n]), n > 0; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			if slices.Contains(functions, frame.Function) {
				return true
			}
		}
		if n < len(pcs) {
			return false
		}
	}
}
