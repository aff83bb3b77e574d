// Package hog gives a server the flag -hogs, which starts goroutines that never
// wait, as a program that also compresses or renders would have.
package hog

import (
	"crypto/sha256"
	"flag"
	"strconv"
)

// Flag defines -hogs.
func Flag() {
	flag.Func("hogs", "start `N` CPU-bound goroutines", func(arg string) error {
		n, err := strconv.Atoi(arg)
		for range n {
			go func() {
				for sum := sha256.Sum256(nil); ; {
					sum = sha256.Sum256(sum[:])
				}
			}()
		}
		return err
	})
}
