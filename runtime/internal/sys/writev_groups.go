//go:build darwin || race

package sys

import "syscall"

// Writev implements Kernel with a call for each group of parts, until one falls
// short. After some progress an error is left for the next write to meet.
func (Host) Writev(fd int, parts [][]byte) (int, syscall.Errno) {
	total := 0
	for len(parts) > 0 {
		group := parts[:min(len(parts), groupSize)]
		parts = parts[len(group):]
		n, errno := writeGroup(fd, group)
		if errno != 0 && total == 0 {
			return n, errno
		}
		if errno != 0 {
			break
		}
		total += n
		if n < sizeOf(group) {
			break
		}
	}
	return total, 0
}

func sizeOf(parts [][]byte) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}
