//go:build !amd64

package httpwire

var hasVectors = false

func findByVector(in []byte, f *found) { findByWord(in, f) }
