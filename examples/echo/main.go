// Command echo sends each line back to its sender.
package main

import "github.com/loopgen/loopgen/generated/echo"

//go:generate go tool loopgen generate

func main() { echo.Main() }
