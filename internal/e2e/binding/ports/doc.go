// Package ports is a server with a listener of each kind, most with no address.
package ports

//go:generate go tool loopgen generate
