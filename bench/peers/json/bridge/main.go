// Command bridge serves the notes as net/http routes of a generated server.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/json/bridge/loopgen.yaml

func main() { Main() }
