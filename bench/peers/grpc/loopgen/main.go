// Command loopgen serves the services as they were written for grpc-go.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/grpc/loopgen/loopgen.yaml

func main() { Main() }
