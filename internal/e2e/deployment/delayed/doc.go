// Package delayed is a server with a drain delay that only a fake clock outlasts.
package delayed

//go:generate go tool loopgen generate
