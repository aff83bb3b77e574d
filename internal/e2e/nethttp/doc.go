// Package nethttp tests the bridge to net/http's handlers.
// The generated server is in the directory fixture.
package nethttp
