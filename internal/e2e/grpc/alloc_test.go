//go:build !race

package grpc_test

import "testing"

// Three are the request's message, one is the call, and one takes its result to the loop.
const unaryAllocations = 5

func TestWhatAUnaryCallAllocates(t *testing.T) {
	const inFlight = 100
	c := newCaller(t)
	if got := testing.AllocsPerRun(50, func() { c.call(inFlight) }) / inFlight; got > unaryAllocations+0.5 {
		t.Errorf("%v allocations for a call, want %v", got, unaryAllocations)
	}
}
