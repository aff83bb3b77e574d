// Package tight is a server with a small max_buffered.
package tight

//go:generate go tool loopgen generate
