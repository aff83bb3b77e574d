//go:build linux

// Command grpcgo serves the services on grpc-go, with its defaults unless flags tune it.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	pb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/loopgen/loopgen/bench/peers/grpc/service"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	secured := flag.Bool("tls", false, "serve TLS, with a made-up certificate")
	workers := flag.Uint("workers", 0, "goroutines that stay to serve streams")
	window := flag.Int("window", 0, "static flow control window, which spares the pings that size it")
	buffer := flag.Int("buffer", 0, "size of the read and write buffers")
	flag.Parse()

	options := []grpc.ServerOption{grpc.NumStreamWorkers(uint32(*workers))}
	if *window > 0 {
		options = append(options, grpc.StaticStreamWindowSize(int32(*window)), grpc.StaticConnWindowSize(int32(*window)))
	}
	if *buffer > 0 {
		options = append(options, grpc.ReadBufferSize(*buffer), grpc.WriteBufferSize(*buffer))
	}
	if *secured {
		config := &tls.Config{Certificates: testcert.NewAuthority().Issue("grpc-go").Certificates()}
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	server := grpc.NewServer(options...)
	pb.RegisterBenchmarkServiceServer(server, &service.Benchmark{})
	pb.RegisterTestServiceServer(server, &service.Slow{})

	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(server.Serve(listener))
}
