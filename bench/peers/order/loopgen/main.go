// Command loopgen prices orders in a typed route on the loop.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/order/loopgen/loopgen.yaml

func main() { Main() }
