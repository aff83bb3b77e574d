package lines

import (
	"bufio"
	"bytes"
	"io"
)

// wholeLines makes one token of all the lines read so far, for one write a read.
func wholeLines(in []byte, _ bool) (int, []byte, error) {
	if n := bytes.LastIndexByte(in, '\n') + 1; n > 0 {
		return n, in[:n], nil
	}
	return 0, nil, nil
}

// Serve echoes the lines of a blocking connection, and closes it.
func Serve(c io.ReadWriteCloser) {
	defer func() { _ = c.Close() }()
	scanner := bufio.NewScanner(c)
	scanner.Buffer(nil, Max+len("\r\n"))
	scanner.Split(wholeLines)
	var out []byte
	for scanner.Scan() {
		var err error
		if out, _, err = Echo(out[:0], scanner.Bytes()); err != nil {
			return
		}
		if _, err := c.Write(out); err != nil {
			return
		}
	}
}
