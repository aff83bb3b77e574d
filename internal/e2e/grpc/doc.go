// Package grpc tests the services of gRPC with grpc-go's client, and holds them to grpc-go's server.
// The generated server is in the directory fixture.
package grpc
