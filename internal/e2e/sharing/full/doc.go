// Package full is a generated server with admin, state and clients.
package full

//go:generate go tool loopgen generate
