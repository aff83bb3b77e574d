// Package grpchealth is gRPC's health service, with the verdict of /readyz. It is for generated code.
package grpchealth

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/grpcgen"
	"github.com/loopgen/loopgen/runtime/internal/ready"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/loop"
)

// watchPeriod is how often a Watch asks the states again.
const watchPeriod = time.Second

// A Check is a state that has a Ready method.
type Check = ready.Check

// Service returns the health service of a listener. The checks are all the server's.
func Service(core *gen.Server, l *grpcgen.Listener, checks ...Check) grpcgen.Service {
	h := &health{core: core, listener: l, states: ready.Of(core, checks)}
	core.On(server.Bound, func(running context.Context) { h.stopping = running.Done() })
	return grpcgen.Service{Desc: &healthpb.Health_ServiceDesc, Impl: h}
}

// health gives one verdict for the server, which has the empty name, and for each of its services.
type health struct {
	healthpb.UnimplementedHealthServer
	core     *gen.Server
	listener *grpcgen.Listener
	states   *ready.States
	stopping <-chan struct{} // closed as soon as a stop is asked for, before any drain delay
}

func (h *health) verdict(service string) healthpb.HealthCheckResponse_ServingStatus {
	switch {
	case service != "" && !h.listener.Has(service):
		return healthpb.HealthCheckResponse_SERVICE_UNKNOWN
	case !h.core.Ready(), h.states.Unready() != nil, !h.core.Ready(): // a stop may begin during the states' calls
		return healthpb.HealthCheckResponse_NOT_SERVING
	}
	return healthpb.HealthCheckResponse_SERVING
}

func (h *health) Check(_ context.Context, r *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	verdict := h.verdict(r.GetService())
	if verdict == healthpb.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Error(codes.NotFound, "unknown service")
	}
	return &healthpb.HealthCheckResponse{Status: verdict}, nil
}

func (h *health) List(context.Context, *healthpb.HealthListRequest) (*healthpb.HealthListResponse, error) {
	verdict := h.verdict("")
	all := map[string]*healthpb.HealthCheckResponse{"": {Status: verdict}}
	for name := range h.listener.GetServiceInfo() {
		all[name] = &healthpb.HealthCheckResponse{Status: verdict}
	}
	return &healthpb.HealthListResponse{Statuses: all}, nil
}

// Watch ends when the drain begins, which would otherwise wait for it.
func (h *health) Watch(r *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	ctx, stopping, draining := stream.Context(), h.stopping, false
	tick := time.NewTicker(watchPeriod)
	defer tick.Stop()
	for last := healthpb.HealthCheckResponse_UNKNOWN; ; {
		if verdict := h.verdict(r.GetService()); verdict != last {
			last = verdict
			if err := stream.Send(&healthpb.HealthCheckResponse{Status: verdict}); err != nil {
				return err
			}
		}
		if draining {
			return status.Error(codes.Unavailable, "the server is stopping")
		}
		select {
		case <-tick.C:
		case <-stopping:
			stopping = nil
		case <-loop.Stopping(ctx):
			draining = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
