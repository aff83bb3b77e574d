// Package looptest tests runtime/looptest's network in memory.
// The generated server is in the directory fixture.
package looptest
