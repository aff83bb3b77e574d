//go:build race

package sys

import "syscall"

// groupSize is 1 because only package syscall's Write tells the race detector that
// it happens before the read that sees it.
const groupSize = 1

func writeGroup(fd int, group [][]byte) (int, syscall.Errno) { return Host{}.Write(fd, group[0]) }
