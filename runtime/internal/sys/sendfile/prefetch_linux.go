package sendfile

import (
	"os"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// Prefetch blocks until n bytes of file, from offset, have been through the system's
// cache. Call it off the loop, so that Send does not wait for the disk. It sends them to
// the null device, which copies nothing; advice to the system would return before the
// disk has answered. Errors are left for Send to meet.
func Prefetch(file *os.File, offset int64, n int) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer func() { _ = null.Close() }() // nothing is written that could be lost
	for done, sent := 0, 0; done < n && err == nil; done += sent {
		sent, err = Send(sys.Host{}, int(null.Fd()), file, offset+int64(done), n-done)
	}
}
