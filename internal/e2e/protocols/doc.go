// Package protocols tests the codec of a described protocol in each place that a codec can
// have: a listener, a client, a pool and UDP. The generated server is in the directory fixture.
package protocols
