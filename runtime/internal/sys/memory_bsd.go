//go:build darwin || freebsd

package sys

import (
	"math"

	"golang.org/x/sys/unix"
)

func systemMemory() int64 {
	size, err := unix.SysctlUint64(memorySysctl)
	if err != nil {
		return math.MaxInt64
	}
	return int64(size)
}
