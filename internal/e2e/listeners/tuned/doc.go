// Package tuned is a server with every socket option set.
package tuned

//go:generate go tool loopgen generate
