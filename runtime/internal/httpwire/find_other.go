//go:build !amd64

package httpwire

func findFields(in []byte, f *found) { findFieldsByWord(in, f) }
