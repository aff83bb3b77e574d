// Package wire tests what a protocol's package promises without a server: its errors,
// its readable form, and the bounds on its time and memory.
package wire

//go:generate go tool loopgen generate
