// Package looptest tests runtime/looptest's network in memory.
// The generated servers are in the directories fixture and proxy.
package looptest
