// Package groups is a server with a listener for each kind of group.
package groups

//go:generate go tool loopgen generate
