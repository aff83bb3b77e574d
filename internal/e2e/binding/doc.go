// Package binding tests the addresses that a server binds and closes while it runs.
package binding
