// Package together tests what the other suites test apart: the memory budget, HTTP/2, gRPC, TLS,
// compression, replies and pools in one server, as it is overloaded, drained and restarted.
// The generated server is in the directory fixture. bench/soak runs it through the program in
// soaked, and shares this package's callers.
package together
