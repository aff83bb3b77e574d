// Package groups fits a spec's own chooser and rejection policy to a group. It is for
// generated code.
package groups

import (
	"net/netip"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Chooser returns the Choose of a gen.GroupConfig.
func Chooser(choose func(*loop.Group, netip.AddrPort) int) func(*executor.Group, netip.AddrPort) int {
	return func(g *executor.Group, peer netip.AddrPort) int { return choose((*loop.Group)(g), peer) }
}

// Policy returns its Reject.
func Policy(reject loop.RejectPolicy) func(*executor.Loop, func()) error {
	return func(l *executor.Loop, task func()) error { return reject(opaque.Wrap[loop.Loop](l), task) }
}
