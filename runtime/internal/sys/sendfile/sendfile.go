// Package sendfile sends part of a regular file to a socket without copying it
// through the process. It keeps no state, and never moves the file's position, so
// several connections can send from one file.
package sendfile

import (
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Send sends up to n bytes of file, from offset, to k's socket fd, and returns how
// many it sent. It does not wait for the peer, but may for the disk: see Prefetch.
//
// It returns an error only if it sent nothing: a bare syscall.EAGAIN if the socket
// is full, another bare errno if the call failed, and io.ErrUnexpectedEOF if the
// file has no byte at offset.
func Send(k sys.Kernel, fd int, file *os.File, offset int64, n int) (int, error) {
	if n == 0 {
		return 0, nil // to the BSDs, 0 means the whole file
	}
	if _, isHost := k.(sys.Host); !isHost {
		return readAndWrite(k, fd, file, offset, n)
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	var sent int
	var failure error
	err = raw.Control(func(source uintptr) { sent, failure = transfer(fd, int(source), offset, n) })
	if err != nil {
		return 0, err
	}
	return sent, failure
}

// transfer raises SIGPIPE after a reset, which Go's runtime discards: only a write
// through package os to standard output or error ends the process.
func transfer(fd, source int, offset int64, n int) (int, error) {
	for {
		sent, err := unix.Sendfile(fd, source, &offset, n)
		switch {
		case sent > 0: // the BSDs report progress along with EAGAIN or EINTR
			return sent, nil
		case err == nil:
			return 0, io.ErrUnexpectedEOF
		case !errors.Is(err, unix.EINTR):
			return 0, err
		}
	}
}

// readAndWrite is Send for a simulated kernel, whose sockets the system does not know.
func readAndWrite(k sys.Kernel, fd int, file *os.File, offset int64, n int) (int, error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	read, err := file.ReadAt(buffer[:min(n, bufferSize)], offset)
	switch {
	case read == 0 && errors.Is(err, io.EOF):
		return 0, io.ErrUnexpectedEOF
	case read == 0:
		return 0, err
	}
	sent, errno := k.Write(fd, buffer[:read])
	if errno != 0 {
		return 0, errno
	}
	return sent, nil
}
