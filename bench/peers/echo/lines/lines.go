// Package lines is the framing that the Go echo peers share, so that they
// differ only in their I/O.
package lines

import (
	"bytes"
	"errors"
)

// Max is the longest line, without its ending.
const Max = 64 << 10

var errTooLong = errors.New("line over 64 KiB")

// Echo appends each whole line of in to dst, ending it with LF, and returns the
// unfinished rest. It appends no more than len(in) bytes.
func Echo(dst, in []byte) (out, rest []byte, err error) {
	for {
		end := bytes.IndexByte(in, '\n')
		if end < 0 {
			break
		}
		line := in[:end]
		if end > 0 && line[end-1] == '\r' {
			line = line[:end-1]
		}
		if len(line) > Max {
			return dst, in, errTooLong
		}
		dst = append(append(dst, line...), '\n')
		in = in[end+1:]
	}
	if len(in) > Max+len("\r") {
		return dst, in, errTooLong
	}
	return dst, in, nil
}
