// Package pools tests clients that have a pool, on a fake clock and on real sockets.
// The generated server is in the directory fixture.
package pools
