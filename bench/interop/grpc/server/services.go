// Package server is the generated server that gRPC's clients are set against.
package server

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/interop/grpc/server/loopgen.yaml

import (
	"context"

	orcagrpc "github.com/cncf/xds/go/xds/service/orca/v3"
	testgrpc "google.golang.org/grpc/interop/grpc_testing"
)

// Parts are what a test supplies.
type Parts struct {
	Test  testgrpc.TestServiceServer
	Load  orcagrpc.OpenRcaServiceServer
	Ready func() error // nil for always
}

// Test is the service of gRPC's interoperability tests.
type Test struct {
	testgrpc.TestServiceServer
	ready func() error
}

func NewTest(parts *Parts) *Test { return &Test{parts.Test, parts.Ready} }

func (t *Test) Ready(context.Context) error {
	if t.ready == nil {
		return nil
	}
	return t.ready()
}

// Load streams ORCA's reports of load.
type Load struct{ orcagrpc.OpenRcaServiceServer }

func NewLoad(parts *Parts) *Load { return &Load{parts.Load} }
