// Package tls tests runtime/looptls, in listeners and in clients.
// The generated server is in the directory fixture.
package tls
