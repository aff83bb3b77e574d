package grpc_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

const serviceName = "grpc.testing.TestService"

func TestHealthFollowsReadiness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down atomic.Bool
		n := simulate(t, fixture.Config{LookupEnv: variables("DRAIN_DELAY", "5s"), Hooks: &hooks{Ready: func() error {
			if down.Load() {
				return errors.New("down")
			}
			return nil
		}}})
		health := healthpb.NewHealthClient(n.plain.conn)
		watch, err := health.Watch(t.Context(), &healthpb.HealthCheckRequest{Service: serviceName})
		testkit.Must(t, err)
		expect := func(want healthpb.HealthCheckResponse_ServingStatus) {
			t.Helper()
			watched, err := watch.Recv()
			testkit.Must(t, err)
			checked, err := health.Check(t.Context(), new(healthpb.HealthCheckRequest))
			testkit.Must(t, err)
			listed, err := health.List(t.Context(), new(healthpb.HealthListRequest))
			testkit.Must(t, err)
			if watched.GetStatus() != want || checked.GetStatus() != want || listed.GetStatuses()[serviceName].GetStatus() != want {
				t.Errorf("got %v, %v and %v, want %v", watched, checked, listed, want)
			}
		}
		expect(healthpb.HealthCheckResponse_SERVING)
		down.Store(true)
		expect(healthpb.HealthCheckResponse_NOT_SERVING)
		if n.Server.Stats().Ready["fixture.DB"] || len(n.Server.Stats().Ready) != 1 {
			t.Errorf("admin has %v", n.Server.Stats().Ready)
		}
		down.Store(false)
		expect(healthpb.HealthCheckResponse_SERVING)

		unknown := &healthpb.HealthCheckRequest{Service: "no.Such"}
		_, err = health.Check(t.Context(), unknown)
		expectStatus(t, err, codes.NotFound, "unknown service")
		other, err := health.Watch(t.Context(), unknown)
		testkit.Must(t, err)
		if r, err := other.Recv(); r.GetStatus() != healthpb.HealthCheckResponse_SERVICE_UNKNOWN {
			t.Errorf("got %v, %v", r, err)
		}

		began := time.Now()
		n.Shutdown()
		expect(healthpb.HealthCheckResponse_NOT_SERVING)
		told := time.Since(began)
		_, err = watch.Recv()
		expectStatus(t, err, codes.Unavailable, "the server is stopping")
		testkit.Must(t, n.Wait())
		if took := time.Since(began); told != 0 || took < 5*time.Second || took > 7*time.Second {
			t.Errorf("the watch was told after %v, and the stop took %v", told, took)
		}
	})
}

func TestReflectionListsTheListenersServices(t *testing.T) {
	s := start(t, fixture.Config{Hooks: new(hooks)})
	c := dial(t, s.PlainAddr())
	for _, version := range []string{"v1", "v1alpha"} { // whose messages are alike
		stream, err := c.conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
			fmt.Sprintf("/grpc.reflection.%s.ServerReflection/ServerReflectionInfo", version))
		testkit.Must(t, err)
		var list, file reflectionpb.ServerReflectionResponse
		testkit.Must(t, errors.Join(
			stream.SendMsg(&reflectionpb.ServerReflectionRequest{MessageRequest: new(reflectionpb.ServerReflectionRequest_ListServices)}),
			stream.RecvMsg(&list),
			stream.SendMsg(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: serviceName}}),
			stream.RecvMsg(&file),
			stream.CloseSend(),
		))
		var names []string
		for _, service := range list.GetListServicesResponse().GetService() {
			names = append(names, service.GetName())
		}
		want := []string{"grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection", serviceName}
		if !slices.Equal(names, want) || len(file.GetFileDescriptorResponse().GetFileDescriptorProto()) == 0 {
			t.Errorf("%s: got %v and %v", version, names, &file)
		}
	}
}

func TestAnOpenReflectionStreamDoesNotHoldUpADrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := simulate(t, fixture.Config{Hooks: new(hooks)})
		stream, err := reflectionpb.NewServerReflectionClient(s.plain.conn).ServerReflectionInfo(t.Context())
		testkit.Must(t, err)
		testkit.Must(t, stream.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: new(reflectionpb.ServerReflectionRequest_ListServices)}))
		_, err = stream.Recv()
		testkit.Must(t, err)
		s.Shutdown()
		_, err = stream.Recv()
		expectStatus(t, err, codes.Unavailable, "the server is stopping")
		testkit.Must(t, s.Wait())
	})
}
