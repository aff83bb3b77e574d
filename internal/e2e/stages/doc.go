// Package stages tests HTTP's built-in stages, and a request's values.
// The generated server is in the directory fixture.
package stages
