//go:build !race

package grpc_test

import "testing"

// Of these, three are the request's message and two are package grpcgen's.
const unaryAllocations = 12

func TestWhatAUnaryCallAllocates(t *testing.T) {
	const inFlight = 100
	c := newCaller(t)
	if got := testing.AllocsPerRun(50, func() { c.call(inFlight) }) / inFlight; got > unaryAllocations+0.5 {
		t.Errorf("%v allocations for a call, want %v", got, unaryAllocations)
	}
}
