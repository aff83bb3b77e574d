// Package proxyproto reads the header of HAProxy's PROXY protocol, versions 1
// and 2, in pieces of any size and in constant memory.
package proxyproto

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

const (
	textSignature   = "PROXY "
	binarySignature = "\r\n\r\n\x00\r\nQUIT\n"

	maxLine   = 107                      // of version 1, with its CRLF
	fixedPart = len(binarySignature) + 4 // of version 2: also the command, the family and the length
)

var errNoHeader = errors.New("the connection does not begin with a PROXY header")

// A Reader reads one header. The zero value is ready.
type Reader struct {
	// Source and Destination are the two ends of the client's connection. They stay
	// zero unless the header is about TCP: the real ends are then the ones to use.
	Source, Destination netip.AddrPort

	kept [maxLine]byte
	size int // of kept
	seen int // which includes what was skipped
}

// Read takes the bytes of in that belong to the header, and says how many those
// are. Unless the header is done, that is all of them.
func (r *Reader) Read(in []byte) (n int, done bool, err error) {
	before := r.seen
	r.seen += len(in)
	r.size += copy(r.kept[r.size:], in)
	var length int
	switch b := r.kept[:r.size]; {
	case mayBegin(b, textSignature):
		length, err = r.readText(b)
	case mayBegin(b, binarySignature):
		length, err = r.readBinary(b)
	default:
		err = errNoHeader
	}
	switch {
	case err != nil:
		return 0, false, err
	case length == 0:
		return len(in), false, nil
	}
	return length - before, true, nil
}

// Begun reports whether any of the header has come.
func (r *Reader) Begun() bool { return r.seen > 0 }

func mayBegin(b []byte, signature string) bool {
	n := min(len(b), len(signature))
	return string(b[:n]) == signature[:n]
}

// readText returns the length of the header, or 0 if there is more to come.
func (r *Reader) readText(b []byte) (int, error) {
	end := bytes.IndexByte(b, '\n') + 1
	if end == 0 && len(b) == maxLine {
		return 0, fmt.Errorf("the PROXY line is longer than %d bytes", maxLine)
	} else if end == 0 {
		return 0, nil
	}
	line, ended := strings.CutSuffix(string(b[:end]), "\r\n")
	words := strings.Split(line, " ")
	switch {
	case !ended:
	case words[1] == "UNKNOWN":
		return end, nil
	case len(words) == 6:
		r.Source, r.Destination = textAddress(words[1], words[2], words[4]), textAddress(words[1], words[3], words[5])
		if r.Source.IsValid() && r.Destination.IsValid() {
			return end, nil
		}
	}
	return 0, fmt.Errorf("malformed PROXY line %q", string(b[:end]))
}

// textAddress returns the zero value for anything but the strict form.
func textAddress(family, ipText, portText string) netip.AddrPort {
	ip, _ := netip.ParseAddr(ipText) // on an error, it is of neither family
	port, err := strconv.ParseUint(portText, 10, 16)
	fits := family == "TCP4" && ip.Is4() || family == "TCP6" && ip.Is6() && ip.Zone() == ""
	if !fits || err != nil || len(portText) > 1 && portText[0] == '0' {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(ip, uint16(port))
}

// The 13th and 14th bytes of version 2.
const (
	commandLocal = 0x20
	commandProxy = 0x21

	tcp4          = 0x11
	tcp6          = 0x21
	lastFamily    = 3 // Unix
	lastTransport = 2 // datagram
)

// readBinary is like readText. The extensions after the addresses are skipped.
func (r *Reader) readBinary(b []byte) (int, error) {
	if len(b) < fixedPart {
		return 0, nil
	}
	command, protocol, rest := b[12], b[13], int(binary.BigEndian.Uint16(b[14:]))
	var width int // of an IP address
	switch {
	case command == commandLocal:
	case command != commandProxy:
		return 0, fmt.Errorf("unknown PROXY version and command %#02x", command)
	case protocol>>4 > lastFamily || protocol&0xF > lastTransport:
		return 0, fmt.Errorf("unknown PROXY family and transport %#02x", protocol)
	case protocol == tcp4:
		width = 4
	case protocol == tcp6:
		width = 16
	}
	switch {
	case width > 0 && rest < 2*width+4:
		return 0, fmt.Errorf("a PROXY header with %d bytes is too short for its addresses", rest)
	case r.seen < fixedPart+rest:
		return 0, nil
	case width > 0:
		ips, ports := b[fixedPart:], b[fixedPart+2*width:]
		r.Source, r.Destination = binaryAddress(ips[:width], ports), binaryAddress(ips[width:2*width], ports[2:])
	}
	return fixedPart + rest, nil
}

func binaryAddress(ipBytes, port []byte) netip.AddrPort {
	ip, _ := netip.AddrFromSlice(ipBytes) // it has 4 bytes or 16
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(port))
}
