//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/bench/peers/grpc/service"
)

func TestGRPCPeers(t *testing.T) {
	suites := []suite{grpcSuite, grpcStreamSuite, grpcEdgesSuite, grpcTLSSuite, grpcIdleSuite}
	for _, peer := range slices.Concat(grpcSuite.contestants, grpcTLSSuite.contestants) {
		t.Run(peer.name, func(t *testing.T) {
			s := startPeer(t, peer)
			for _, suite := range suites {
				if slices.Contains(suite.contestants, peer) {
					runTrials(t, suite, s)
				}
			}
			if slices.Contains(grpcServers, peer) {
				checkServices(t, s)
			}
		})
	}
}

// The load always sends the same, so a server could answer it without routing, decoding or waiting.
func checkServices(t *testing.T, s *duel.Server) {
	t.Helper()
	client, err := grpc.NewClient(fmt.Sprint("127.0.0.1:", s.Port), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()

	in, out := &pb.SimpleRequest{Payload: payload(5)}, &pb.SimpleResponse{}
	for method, least := range map[string]time.Duration{unaryCall.Path: 0, slowCall.Path: service.Wait} {
		begin := time.Now()
		err := client.Invoke(ctx, method, in, out)
		if took := time.Since(begin); err != nil || !proto.Equal(out.GetPayload(), in.GetPayload()) || took < least {
			t.Errorf("%s: got %v, %v after %v", method, out, err, took)
		}
	}
	if err := client.Invoke(ctx, unaryCall.Path+"x", in, out); status.Code(err) != codes.Unimplemented {
		t.Errorf("another method: got %v", err)
	}
	malformed := &pb.SimpleRequest{}
	malformed.ProtoReflect().SetUnknown([]byte{0xff})
	if err := client.Invoke(ctx, unaryCall.Path, malformed, out); err == nil {
		t.Error("a malformed request got a reply")
	}
}
