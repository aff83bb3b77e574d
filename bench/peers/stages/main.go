// Command stages serves one pipeline of five handlers in three ways: as loopgen
// joins them, and through interfaces that pass any, holding values or pointers.
// The runtime, the codec and the handlers' code are the same in all.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../.. tool loopgen generate bench/peers/stages/loopgen.yaml

func main() { Main() }
