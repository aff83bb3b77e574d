// Command loopgen serves GET /plaintext on HTTP/1 and HTTP/2.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/http/loopgen/loopgen.yaml

func main() { Main() }
