// Package admin tests runtime/admin: the figures, the metrics, the endpoints and
// the stall detector.
// The generated server is in the directory fixture.
package admin
