// Package activated is a server with a listener of each kind, to be given sockets.
package activated

//go:generate go tool loopgen generate
