// Command blocking prices orders in a typed route with a context.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/order/blocking/loopgen.yaml

func main() { Main() }
