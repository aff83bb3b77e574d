// Command http1 serves GET /plaintext on HTTP/1 alone, to show what the other codec costs.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/http/http1/loopgen.yaml

func main() { Main() }
