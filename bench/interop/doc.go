// Package interop holds the tests that set loopgen's servers against other
// people's clients and servers. They have the build tag interop, and make interop
// runs them. A program that is missing fails its test; .ci/run installs them all.
package interop
