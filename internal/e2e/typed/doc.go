// Package typed tests the parameters, rules and results of typed routes.
// The generated server is in the directory fixture.
package typed
