// Package middleware tests net/http middleware around the routes of a generated server.
//
// The benchmark TypedRoute gives the time and the allocations of a request through
// middleware.
package middleware
