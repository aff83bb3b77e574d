// Package plain is a generated server with no admin, and two groups of workers.
package plain

//go:generate go tool loopgen generate
