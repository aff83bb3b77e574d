package resp

import (
	"bytes"
	"fmt"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
)

var errHTTP = fmt.Errorf("%w: an HTTP request, perhaps from a web page that is aimed at this port", framing.ErrMalformed)

// isHTTP reports whether an inline command is a line of an HTTP request. A web page
// can have a browser send one to any port, with commands as the lines of its body.
func isHTTP(line []byte) bool {
	name, rest, _ := bytes.Cut(line, []byte(" "))
	target, version, _ := bytes.Cut(rest, []byte(" "))
	switch {
	case bytes.EqualFold(name, []byte("POST")), bytes.EqualFold(name[:min(len(name), len("Host:"))], []byte("Host:")):
		return true
	case len(version) != len("HTTP/1.1") || !bytes.HasPrefix(version, []byte("HTTP/")):
		return false
	}
	// What is left may still be a command, as in SET version HTTP/1.1.
	return bytes.HasPrefix(target, []byte("/")) || string(target) == "*" || bytes.Contains(target, []byte("://")) || string(name) == "CONNECT"
}
