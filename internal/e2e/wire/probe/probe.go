// Package probe has a checksum that counts the bytes that it is given.
package probe

// Summed is how many those are.
var Summed int

// Sum returns the length of b, so a test can make a frame's checksum wrong with ease.
func Sum(b []byte) uint8 {
	Summed += len(b)
	return uint8(len(b))
}
