//go:build linux

// Command loopgen relays tasks with Loop.Execute.
package main

import (
	"github.com/loopgen/loopgen/bench/peers/tasks/relay"
	"github.com/loopgen/loopgen/runtime/loop"
)

func main() {
	g, err := loop.NewGroup(loop.GroupConfig{Threads: 2})
	relay.Check(err)
	relay.Main(func(i int, task func()) func() error {
		l := g.Loop(i)
		return func() error { return l.Execute(task) }
	})
}
