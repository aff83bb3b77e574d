// Package websocket tests the websocket codec.
// The generated server is in the directory fixture.
//
// To fuzz it:
//
//	go test -run '^$' -fuzz FuzzDecode -fuzztime 2m ./internal/e2e/websocket
//	go test -run '^$' -fuzz FuzzServer -fuzztime 2m -fuzzminimizetime 10x ./internal/e2e/websocket
package websocket
