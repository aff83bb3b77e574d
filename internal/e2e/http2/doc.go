// Package http2 tests codec: http, with net/http's client and with one that sends single frames.
// The generated server is in the directory fixture.
package http2
