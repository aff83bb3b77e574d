//go:build linux

package main

import (
	"slices"

	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/protobuf/proto"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/bench/peers/grpc/service"
)

func message(m proto.Message) string {
	encoded, err := proto.Marshal(m)
	if err != nil {
		panic(err)
	}
	return duel.Message(encoded)
}

func payload(size int) *pb.Payload { return &pb.Payload{Body: []byte(duel.Line(size).Request)} }

// echoCall sends a payload of size bytes and gets it back.
func echoCall(method string, size int) duel.Call {
	return duel.Call{
		Path:     method,
		GRPC:     true,
		Requests: []string{message(&pb.SimpleRequest{ResponseSize: int32(size), Payload: payload(size)})},
		Replies:  []string{message(&pb.SimpleResponse{Payload: payload(size)})},
	}
}

// A stream ends after so many messages, so that its trailers are checked too.
const pingPongTurns, floodLength = 100, 1000

var (
	unaryCall = echoCall(pb.BenchmarkService_UnaryCall_FullMethodName, 64)
	largeCall = echoCall(pb.BenchmarkService_UnaryCall_FullMethodName, 1<<20)
	slowCall  = echoCall(pb.TestService_UnaryCall_FullMethodName, 64)

	sameTimeoutCall = duel.Call{Path: unaryCall.Path, GRPC: true, Requests: unaryCall.Requests, Replies: unaryCall.Replies, SameTimeout: true}

	pingPongCall = duel.Call{
		Path:     pb.BenchmarkService_StreamingCall_FullMethodName,
		GRPC:     true,
		Requests: unaryCall.Requests,
		Replies:  unaryCall.Replies,
		Turns:    pingPongTurns,
	}
	fromServerCall = duel.Call{
		Path:     pb.BenchmarkService_StreamingFromServer_FullMethodName,
		GRPC:     true,
		Requests: []string{message(&pb.SimpleRequest{ResponseSize: 64 * floodLength, Payload: payload(64)})},
		Replies:  slices.Repeat(unaryCall.Replies, floodLength),
	}
	fromClientCall = duel.Call{
		Path:     pb.BenchmarkService_StreamingFromClient_FullMethodName,
		GRPC:     true,
		Requests: slices.Repeat(unaryCall.Requests, floodLength),
		Replies:  []string{message(service.Count(floodLength))},
	}
)

var (
	// The fastest of 0 to 4,096 workers, and of buffers from 4 to 128 KiB.
	tunedGRPCGo   = goServer("grpc-go", "peers/grpc/grpcgo").with("-workers", "256", "-window", "4194304", "-buffer", "131072")
	defaultGRPCGo = goServer("grpc-go-default", "peers/grpc/grpcgo")
	connectGo     = goServer("connect", "peers/grpc/connect")

	grpcServers = []*contestant{goServer("loopgen", "peers/grpc/loopgen"), tunedGRPCGo, defaultGRPCGo, connectGo}
)

// grpcTrial has longer slices than most, since a slow server takes 20 ms over one batch on each connection.
func grpcTrial(title, unit string, w duel.Multiplexed) throughput {
	return throughput{title: title, baseline: tunedGRPCGo.name, unit: unit, workload: w, stretch: 4}
}

var grpcSuite = suite{
	name:        "grpc",
	contestants: append(slices.Clip(grpcServers), h2Ceiling(unaryCall, ":status", "200", "content-type", "application/grpc")),
	trials: []trial{
		grpcTrial("256 connections, unary calls, 1 in flight", "call", duel.Multiplexed{Call: unaryCall, Conns: 256, Depth: 1}),
		grpcTrial("64 connections, unary calls, 16 in flight", "call", duel.Multiplexed{Call: unaryCall, Conns: 64, Depth: 16}),
		grpcTrial("64 connections, unary calls with one timeout, 16 in flight", "call", duel.Multiplexed{Call: sameTimeoutCall, Conns: 64, Depth: 16}),
	},
}

var grpcStreamSuite = suite{
	name:        "grpc-stream",
	contestants: grpcServers,
	trials: []trial{
		grpcTrial("256 connections, ping-pong on 1 stream", "msg", duel.Multiplexed{Call: pingPongCall, Conns: 256, Depth: 1}),
		grpcTrial("64 connections, ping-pong on 16 streams", "msg", duel.Multiplexed{Call: pingPongCall, Conns: 64, Depth: 16}),
		grpcTrial("16 connections, a flood from the server", "msg", duel.Multiplexed{Call: fromServerCall, Conns: 16, Depth: 1}),
		grpcTrial("16 connections, a flood from the client", "msg", duel.Multiplexed{Call: fromClientCall, Conns: 16, Depth: 1}),
	},
}

// grpcEdgesSuite has the calls whose time goes to copying or to waiting.
var grpcEdgesSuite = suite{
	name:        "grpc-edges",
	contestants: grpcServers,
	trials: []trial{
		grpcTrial("8 connections, 1 MiB each way, 1 in flight", "call", duel.Multiplexed{Call: largeCall, Conns: 8, Depth: 1}),
		grpcTrial("256 connections, a wait of 5 ms, 1 in flight", "call", duel.Multiplexed{Call: slowCall, Conns: 256, Depth: 1}),
		grpcTrial("64 connections, a wait of 5 ms, 16 in flight", "call", duel.Multiplexed{Call: slowCall, Conns: 64, Depth: 16}),
	},
}

var grpcTLSSuite = suite{
	name: "grpc-tls",
	contestants: []*contestant{
		goServer("loopgen", "peers/grpc/secured"),
		tunedGRPCGo.with("-tls"), defaultGRPCGo.with("-tls"), connectGo.with("-tls"),
	},
	trials: []trial{
		grpcTrial("TLS 1.3, 256 connections, unary calls, 1 in flight", "call", duel.Multiplexed{Call: unaryCall, Conns: 256, Depth: 1, Secured: true}),
		grpcTrial("TLS 1.3, 64 connections, unary calls, 16 in flight", "call", duel.Multiplexed{Call: unaryCall, Conns: 64, Depth: 16, Secured: true}),
	},
}
