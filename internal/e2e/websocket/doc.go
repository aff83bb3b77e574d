// Package websocket tests the websocket codec.
// The generated server is in the directory fixture.
package websocket
