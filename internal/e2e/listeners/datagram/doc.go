// Package datagram is a server with UDP listeners.
package datagram

//go:generate go tool loopgen generate
