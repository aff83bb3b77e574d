package httpwire

import (
	"bytes"
	"encoding/binary"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// NextControl returns the index of the first control character from i on, or
// len(b). Looking for those finds a line's end and checks its content in one pass.
func NextControl(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if found := controls(binary.LittleEndian.Uint64(b[i : i+8])); found != 0 {
			return i + first(found)
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] != 0x7f {
		i++
	}
	return i
}

// A lineScanner finds lines in input that grows, and reads no byte twice.
type lineScanner struct {
	begin   int32 // of the line in hand
	scanned int32
}

// next returns the next line without its ending, and the length of that ending:
// 1 for LF, 2 for CRLF, or 0 if it has not come yet.
func (s *lineScanner) next(in []byte) (line []byte, ending int, err error) {
	i := NextControl(in, int(s.scanned))
	for i < len(in) && in[i] == '\t' {
		i = NextControl(in, i+1)
	}
	switch rest := in[i:]; {
	case len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n':
		ending = 2
	case len(rest) == 0 || len(rest) == 1 && rest[0] == '\r':
		s.scanned = int32(i)
		return nil, 0, nil
	case rest[0] == '\n':
		ending = 1
	default:
		return nil, 0, errControl
	}
	line = in[s.begin:i]
	s.begin = int32(i + ending)
	s.scanned = s.begin
	return line, ending, nil
}

// cutField takes the first field from lines that have been checked.
func cutField(lines []byte) (name, value, rest []byte) {
	line, rest := cutLine(lines)
	colon := bytes.IndexByte(line, ':')
	if colon < 0 {
		return nil, nil, nil
	}
	value = httpmsg.Trim(line[colon+1:])
	value = value[:len(value):len(value)]
	for len(rest) > 0 && httpmsg.IsSpace(rest[0]) {
		var more []byte
		more, rest = cutLine(rest)
		value = append(append(value, ' '), httpmsg.Trim(more)...)
	}
	return line[:colon:colon], httpmsg.Trim(value), rest
}

func cutLine(lines []byte) (line, rest []byte) {
	end := bytes.IndexByte(lines, '\n')
	if end < 0 {
		return lines, nil
	}
	if line = lines[:end]; end > 0 && line[end-1] == '\r' {
		line = line[:end-1]
	}
	return line, lines[end+1:]
}

// seekField returns the lines from the first that begins with the name and a colon.
func seekField(lines []byte, name string) []byte {
	for n := len(name); n < len(lines); {
		if lines[n] == ':' && !httpmsg.IsSpace(lines[0]) && httpmsg.EqualFold(lines[:n], name) {
			return lines
		}
		_, lines = cutLine(lines)
	}
	return nil
}
