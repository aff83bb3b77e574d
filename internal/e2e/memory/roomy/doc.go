// Package roomy is a server with the default limits.
package roomy

//go:generate go tool loopgen generate
