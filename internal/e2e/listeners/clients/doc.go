// Package clients is a server with only clients.
package clients

//go:generate go tool loopgen generate
