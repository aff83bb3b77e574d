// Package http tests the http1 codec and its routes.
// The generated server is in the directory fixture.
package http
