// Package grpchealth is gRPC's health service. It is for generated code.
package grpchealth

import (
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/grpcgen"
	"github.com/loopgen/loopgen/runtime/internal/ready"
)

// A Check is a state that has a Ready method.
type Check = ready.Check

// Service returns the health service of a listener. The checks are all the server's.
func Service(core *gen.Server, l *grpcgen.Listener, checks ...Check) grpcgen.Service {
	return grpcgen.Service{Desc: &healthpb.Health_ServiceDesc, Impl: health.NewServer()}
}
