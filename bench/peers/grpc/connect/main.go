// Command connect serves the services on connect-go and net/http, with the handlers
// that its generator would make.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"io"
	"log"
	"net/http"

	"connectrpc.com/connect"
	pb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/loopgen/loopgen/bench/peers/grpc/service"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	secured := flag.Bool("tls", false, "serve TLS, with a made-up certificate")
	flag.Parse()

	// The log would tell of the harness's probe of the port, as a failed handshake.
	server := &http.Server{Addr: *addr, Handler: routes(), Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0)}
	if *secured {
		server.Protocols.SetHTTP2(true)
		server.TLSConfig = &tls.Config{Certificates: testcert.NewAuthority().Issue("connect").Certificates()}
		log.Fatal(server.ListenAndServeTLS("", ""))
	}
	server.Protocols.SetUnencryptedHTTP2(true)
	log.Fatal(server.ListenAndServe())
}

func routes() *http.ServeMux {
	const (
		unary      = pb.BenchmarkService_UnaryCall_FullMethodName
		pingPong   = pb.BenchmarkService_StreamingCall_FullMethodName
		fromClient = pb.BenchmarkService_StreamingFromClient_FullMethodName
		fromServer = pb.BenchmarkService_StreamingFromServer_FullMethodName
		slow       = pb.TestService_UnaryCall_FullMethodName
	)
	mux := http.NewServeMux()
	mux.Handle(unary, connect.NewUnaryHandlerSimple(unary, new(service.Benchmark).UnaryCall))
	mux.Handle(slow, connect.NewUnaryHandlerSimple(slow, new(service.Slow).UnaryCall))
	mux.Handle(pingPong, connect.NewBidiStreamHandler(pingPong, echo))
	mux.Handle(fromClient, connect.NewClientStreamHandlerSimple(fromClient, count))
	mux.Handle(fromServer, connect.NewServerStreamHandlerSimple(fromServer, repeat))
	return mux
}

func echo(_ context.Context, stream *connect.BidiStream[pb.SimpleRequest, pb.SimpleResponse]) error {
	return service.Echo(stream.Receive, stream.Send)
}

func count(_ context.Context, stream *connect.ClientStream[pb.SimpleRequest]) (*pb.SimpleResponse, error) {
	n := 0
	for stream.Receive() {
		n++
	}
	return service.Count(n), stream.Err()
}

func repeat(_ context.Context, in *pb.SimpleRequest, stream *connect.ServerStream[pb.SimpleResponse]) error {
	return service.Repeat(in, stream.Send)
}
