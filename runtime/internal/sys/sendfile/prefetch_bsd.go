//go:build !linux

package sendfile

import "os"

// Prefetch blocks until n bytes of file, from offset, have been through the system's
// cache. Call it off the loop, so that Send does not wait for the disk. It reads
// them, since advice to the system returns before the disk has answered, and sendfile
// takes only sockets here. Errors are left for Send to meet.
func Prefetch(file *os.File, offset int64, n int) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for done := 0; done < n; done += bufferSize {
		_, err := file.ReadAt(buffer[:min(n-done, bufferSize)], offset+int64(done))
		if err != nil {
			return
		}
	}
}
