// Package grpchealth is grpc-go's health service, with the verdict of /readyz. It is for generated code.
package grpchealth

import (
	"context"
	"time"

	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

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
	h := &follower{Server: health.NewServer(), core: core, listener: l, states: ready.Of(core, checks)}
	core.On(server.Bound, func(running context.Context) { h.stopping = running.Done() })
	return grpcgen.Service{Desc: &healthpb.Health_ServiceDesc, Impl: h}
}

// A follower is grpc-go's service, which it brings up to date whenever that is asked. The server,
// which has the empty name, and each of its services have the same status.
type follower struct {
	*health.Server
	core     *gen.Server
	listener *grpcgen.Listener
	states   *ready.States
	stopping <-chan struct{} // closed as soon as a stop is asked for, before any drain delay
}

func (h *follower) update() {
	verdict := healthpb.HealthCheckResponse_SERVING
	if !h.core.Ready() || h.states.Unready() != nil {
		verdict = healthpb.HealthCheckResponse_NOT_SERVING
	}
	h.SetServingStatus("", verdict)
	for name := range h.listener.GetServiceInfo() {
		h.SetServingStatus(name, verdict)
	}
	select {
	case <-h.stopping: // for good, so that an update which began before the stop cannot undo it
		h.Shutdown()
	default:
	}
}

func (h *follower) Check(ctx context.Context, r *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	h.update()
	return h.Server.Check(ctx, r)
}

func (h *follower) List(ctx context.Context, r *healthpb.HealthListRequest) (*healthpb.HealthListResponse, error) {
	h.update()
	return h.Server.List(ctx, r)
}

// Watch ends when the drain begins, which would otherwise wait for it.
func (h *follower) Watch(r *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	h.update()
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	w, ended := &watch{Health_WatchServer: stream, ctx: ctx}, make(chan error, 1)
	go func() { ended <- h.Server.Watch(r, w) }()

	tick := time.NewTicker(watchPeriod)
	defer tick.Stop()
	for stopping := h.stopping; ; h.update() {
		select {
		case <-tick.C:
		case <-stopping:
			stopping = nil
		case err := <-ended:
			return err
		case <-loop.Stopping(ctx):
			cancel()
			<-ended //nolint:errcheck // it only says that ctx has ended
			return w.end()
		}
	}
}

// A watch is a stream whose context can be ended.
type watch struct {
	healthpb.Health_WatchServer
	ctx  context.Context
	last healthpb.HealthCheckResponse_ServingStatus
}

func (w *watch) Context() context.Context { return w.ctx }

func (w *watch) Send(r *healthpb.HealthCheckResponse) error {
	w.last = r.GetStatus()
	return w.Health_WatchServer.Send(r)
}

// end first tells a client that has yet to hear of the stop.
func (w *watch) end() error {
	if w.last == healthpb.HealthCheckResponse_SERVING || w.last == healthpb.HealthCheckResponse_UNKNOWN {
		_ = w.Send(&healthpb.HealthCheckResponse{Status: healthpb.HealthCheckResponse_NOT_SERVING}) // the stream ends either way
	}
	return grpcgen.ErrStopping
}
