//go:build linux

// Command loopgen is the echo example with the flag -hogs.
package main

import (
	"github.com/loopgen/loopgen/bench/peers/echo/hog"
	"github.com/loopgen/loopgen/generated/echo"
)

func main() {
	hog.Flag()
	echo.Main()
}
