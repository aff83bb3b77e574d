// Package stream is a server with two listeners and default options.
package stream

//go:generate go tool loopgen generate
