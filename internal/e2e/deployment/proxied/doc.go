// Package proxied is a server whose listeners take the PROXY protocol.
package proxied

//go:generate go tool loopgen generate
