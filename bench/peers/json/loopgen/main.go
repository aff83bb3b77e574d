// Command loopgen serves the notes as blocking typed routes.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/json/loopgen/loopgen.yaml

func main() { Main() }
