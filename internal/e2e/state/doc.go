// Package state tests a state's Ready and Close, and the mode of a Unix socket.
// The generated server is in the directory fixture.
package state
