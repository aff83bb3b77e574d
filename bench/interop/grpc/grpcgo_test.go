//go:build interop

package grpc_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	orcapb "github.com/cncf/xds/go/xds/data/orca/v3"
	orcagrpc "github.com/cncf/xds/go/xds/service/orca/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/interop"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/orca"
	"google.golang.org/protobuf/proto"

	"github.com/loopgen/loopgen/bench/interop/grpc/server"
	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// The client's seven other cases need Google's credentials.
func TestInteropClient(t *testing.T) {
	client := rig.Tool(t, "google.golang.org/grpc/interop/client")
	run := func(t *testing.T, e endpoint, name string, flags ...string) {
		flags = append(flags, "-test_case", name, "-server_host", e.addr.IP.String(), "-server_port", strconv.Itoa(e.addr.Port),
			"-soak_per_iteration_max_acceptable_latency_ms", "30000", "-soak_overall_timeout_seconds", "50")
		if e.caFile != "" {
			flags = append(flags, "-use_tls", "-use_test_ca", "-ca_file", e.caFile)
		}
		t.Run(name, func(t *testing.T) { rig.Output(t, "", client, flags...) })
	}
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		unchanged := start(t, secure, server.Parts{}, loopgrpc.Options{})
		for _, name := range []string{
			"empty_unary", "large_unary", "client_streaming", "server_streaming", "ping_pong", "empty_stream",
			"timeout_on_sleeping_server", "cancel_after_first_response",
			"status_code_and_message", "special_status_message", "custom_metadata",
			"unimplemented_method", "unimplemented_service", "rpc_soak", "channel_soak",
		} {
			run(t, unchanged, name)
		}
		// This case cancels and then ends its input, and a quick answer can overtake the cancellation.
		run(t, start(t, secure, server.Parts{}, loopgrpc.Options{StreamInterceptors: []grpc.StreamServerInterceptor{
			func(_ any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, _ grpc.StreamHandler) error {
				<-stream.Context().Done()
				return stream.Context().Err()
			},
		}}), "cancel_after_begin")

		// These three need more than the test service does.
		recorder := orca.NewServerMetricsRecorder()
		completed := start(t, secure, server.Parts{
			Test: interop.NewTestServer(interop.NewTestServerOptions{MetricsRecorder: recorder}),
			Load: loadReports{metrics: recorder},
		}, loopgrpc.Options{UnaryInterceptors: []grpc.UnaryServerInterceptor{complete}})
		run(t, completed, "pick_first_unary")
		for _, name := range []string{"orca_per_rpc", "orca_oob"} {
			run(t, completed, name, "-service_config_json", `{"loadBalancingConfig": [{"test_backend_metrics_load_balancer": {}}]}`)
		}
	})
}

// complete adds the server's id, which the test service never sets, and the load of a call.
// grpc-go reports that through a ServerOption, which only its own server can take.
func complete(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	if r := request.(*testpb.SimpleRequest).GetOrcaPerQueryReport(); r != nil {
		report, err := proto.Marshal(&orcapb.OrcaLoadReport{
			CpuUtilization: r.CpuUtilization, MemUtilization: r.MemoryUtilization, RequestCost: r.RequestCost, Utilization: r.Utilization,
		})
		if err != nil {
			return nil, err
		}
		if err := grpc.SetTrailer(ctx, metadata.Pairs("endpoint-load-metrics-bin", string(report))); err != nil {
			return nil, err
		}
	}
	response, err := next(ctx, request)
	if err == nil {
		response.(*testpb.SimpleResponse).ServerId = "loopgen"
	}
	return response, err
}

// loadReports stands in for orca.Service, whose reports are further apart than the client waits.
type loadReports struct {
	orcagrpc.UnimplementedOpenRcaServiceServer
	metrics orca.ServerMetricsProvider
}

func (l loadReports) StreamCoreMetrics(_ *orcagrpc.OrcaLoadReportRequest, stream orcagrpc.OpenRcaService_StreamCoreMetricsServer) error {
	for tick := time.Tick(10 * time.Millisecond); ; <-tick {
		m := l.metrics.ServerMetrics()
		err := stream.Send(&orcapb.OrcaLoadReport{CpuUtilization: m.CPUUtilization, MemUtilization: m.MemUtilization, Utilization: m.Utilization})
		if err != nil {
			return err
		}
	}
}
