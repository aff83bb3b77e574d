// Package logging tests the log stage and the access log.
// The generated server is in the directory fixture.
package logging
